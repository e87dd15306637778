from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
