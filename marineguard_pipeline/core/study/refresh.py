"""The study's `[refresh]` section: when Dagster's daemon builds it."""

from pydantic import Field

from marineguard_pipeline.core.study.section import Section


class RefreshSettings(Section):
    cron: str = "0 3 15 * *"
    """When new data is fetched and taken on to the register, in UTC. Publishers run late, so this
    is the middle of the month."""
    retrain_cron: str = "0 3 20 1,4,7,10 *"
    """When the models are trained and judged again, in UTC."""
    watch_seconds: int = Field(60, ge=1)
    """How often the sensor looks for changed local files."""
