"""The ranges that numeric settings share."""

from typing import Annotated

from pydantic import Field

Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
RangeFactor = Annotated[float, Field(ge=1, le=20)]
