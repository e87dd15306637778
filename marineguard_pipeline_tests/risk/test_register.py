import numpy as np

from marineguard_pipeline.core.schemas.risk import CAUSE_RATES
from marineguard_pipeline.core.study.register import RegisterSettings
from marineguard_pipeline.hazards.prior import segment_prior
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.risk.register import build_register
from marineguard_pipeline_tests.hazards.test_prior import NETWORK, site


def test_a_ranges_reason_speaks_of_its_main_cause():
    prior = segment_prior(NETWORK, site(depth_m=100.0), 1).assign(**dict.fromkeys(CAUSE_RATES, 0.0))
    prior = prior.assign(anchor_per_year=1.0, reasons="anchors")
    prior.loc[3, ["fishing_per_year", "reasons"]] = 5, "nets"
    prior.loc[7, ["anchor_per_year", "reasons"]] = 2, "the most anchors"
    prior["faults_per_year"] = prior[CAUSE_RATES].sum(axis=1)
    factors, whole = np.ones((1, len(prior))), RegisterSettings(inspect_share=1)
    register = build_register(NETWORK, np.nan, prior, factors, RiskModel(), whole)
    (listed,) = register.inspection.itertuples()
    assert (listed.main_cause, listed.reasons) == ("anchor", "the most anchors")
