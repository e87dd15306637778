"""The study's `[refresh]` section: when Dagster's daemon builds it."""

from typing import Annotated

from pydantic import AfterValidator, Field

from marineguard_pipeline.core.study.section import Section


def _five_fields(text: str) -> str:
    if len(text.split()) != 5:
        raise ValueError(f'{text!r} is not a cron line. Give five fields, such as "0 3 15 * *"')
    return " ".join(text.split())


Cron = Annotated[str, AfterValidator(_five_fields)]


class RefreshSettings(Section):
    cron: Cron = "0 3 15 * *"
    """When new data is fetched and taken on to the register, in UTC. Publishers run late, so this
    is the middle of the month."""
    retry_cron: Cron = "0 4 * * *"
    """When to ask again for a month that was not yet published, or after a refresh that failed."""
    retrain_cron: Cron = "0 3 20 1,4,7,10 *"
    """When the models are trained and judged again, in UTC."""
    watch_seconds: int = Field(60, ge=1)
    """How often the sensor looks for changed local files."""
