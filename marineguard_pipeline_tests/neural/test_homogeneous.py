from dataclasses import replace

import numpy as np
import pytest

from benchmarks._planted_graph import planted_graph
from marineguard_pipeline.core.schemas.evaluation import GRAPH_BASELINES
from marineguard_pipeline.neural.checkpoint import load_network, save_network
from marineguard_pipeline.neural.inference import score_draws
from marineguard_pipeline.neural.training import train
from marineguard_pipeline_tests.neural.conftest import TINY


@pytest.mark.parametrize("baseline", GRAPH_BASELINES)
def test_each_baseline_learns_what_comes_only_along_the_edges(baseline, tmp_path):
    planted = planted_graph(6000, 2500)
    graph, test = planted.graph, planted.fold.test
    settings = replace(TINY, epochs=10, **GRAPH_BASELINES[baseline])
    trained = train(graph, planted.fold, settings, 0)
    (score,) = score_draws(trained, graph)
    correction, missed = ((x - graph.log_prior_rate)[test] for x in (score, planted.log_rate))
    edges = graph.edges["forces"]
    current = np.bincount(edges.target, graph.nodes["ocean"].features[edges.source, 0], len(test))
    assert np.corrcoef(correction, missed)[0, 1] > 0.6
    assert np.corrcoef(correction, current[test])[0, 1] > 0.3
    save_network(trained, tmp_path)
    assert np.array_equal(score_draws(load_network(tmp_path), graph)[0], score)
