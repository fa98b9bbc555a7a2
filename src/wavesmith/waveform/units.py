"""Physical constants."""

import lal

SOLAR_MASS_S: float = lal.MTSUN_SI
SOLAR_MASS_MPC: float = lal.MRSUN_SI / (1e6 * lal.PC_SI)
# The mass of a boson whose reduced Compton wavelength is G M_sun / c^2.
BOSON_MASS_EV: float = lal.HBAR_SI / lal.MTSUN_SI / lal.QE_SI
