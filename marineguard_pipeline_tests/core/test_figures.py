from marineguard_pipeline.core.figures import figure


def test_rounding_up_to_a_power_of_ten_adds_no_digit():
    values = 0.0996, 9.96, 99.6, -0.996, 999_600
    assert [figure(value, 2) for value in values] == ["0.10", "10", "100", "-1.0", "1,000,000"]
