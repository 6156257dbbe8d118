import numpy as np

from photograft.imaging.compiled import exp2, log2


def test_the_compiled_logarithm_and_power_agree_with_numpys():
    powers = np.random.default_rng(0).uniform(-120, 120, 2000).astype(np.float32)
    values = np.exp2(powers)
    np.testing.assert_allclose([exp2(power) for power in powers], values, rtol=1e-6)
    np.testing.assert_allclose([log2(value) for value in values], powers, atol=1e-5)
