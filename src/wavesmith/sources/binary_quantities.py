"""What is reported of two black holes, under Bilby's names. `mass_ratio` is the heavier over the lighter."""

from collections.abc import Mapping

import lalsimulation
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.waveform.inspiral import chirp_fraction


def spin_columns(parameters: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """From the mass ratio, with either the spins' sizes and angles, or their aligned parts, or neither."""
    ratio = parameters["mass_ratio"]
    zero, columns = np.zeros_like(ratio), {}
    if "tilt_1" not in parameters:
        aligned = [parameters.get(f"chi_{body}", zero) for body in "12"]
        columns = {f"a_{body}": np.abs(chi) for body, chi in zip("12", aligned, strict=True)}
        columns |= {f"tilt_{body}": np.pi * (chi < 0) for body, chi in zip("12", aligned, strict=True)}
        columns |= {"phi_12": zero, "phi_jl": zero}
    spins = {**parameters, **columns}
    along = [spins[f"a_{body}"] * np.cos(spins[f"tilt_{body}"]) for body in "12"]
    across = [
        np.sqrt(np.maximum(spins[f"a_{body}"] ** 2 - each**2, 0))
        for body, each in zip("12", along, strict=True)
    ]
    return columns | {
        "chi_eff": (ratio * along[0] + along[1]) / (1 + ratio),
        # Schmidt, Ohme and Hannam, arXiv:1408.1810.
        "chi_p": np.maximum(across[0], (4 + 3 * ratio) / (ratio * (4 * ratio + 3)) * across[1]),
    }


def mass_columns(columns: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """The components' masses, and the remnant's, in solar masses; and the remnant's spin.

    The remnant follows the aligned-spin fits of Jimenez-Forteza et al., arXiv:1611.00332, as LAL has them.
    The spins' sum in the orbital plane, at the reference frequency, is added to its spin in quadrature.
    """
    ratio, total = columns["mass_ratio"], columns["total_mass"]
    fractions = ratio / (1 + ratio), 1 / (1 + ratio)
    along = [columns[f"a_{body}"] * np.cos(columns[f"tilt_{body}"]) for body in "12"]
    fitted = np.minimum(fractions[0] * fractions[1], 0.25), *along
    kept = np.vectorize(lalsimulation.SimIMRPhenomXFinalMass2017)(*fitted)
    across = [
        part**2 * columns[f"a_{body}"] * np.sin(columns[f"tilt_{body}"])
        for body, part in zip("12", fractions, strict=True)
    ]
    in_plane = np.abs(across[0] + across[1] * np.exp(1j * columns["phi_12"]))
    masses = {
        "mass_1": total * fractions[0],
        "mass_2": total * fractions[1],
        "chirp_mass": total * chirp_fraction(ratio),
        "final_mass": total * kept,
    }
    source_frame = {f"{name}_source": values / (1 + columns["redshift"]) for name, values in masses.items()}
    spin = np.hypot(np.vectorize(lalsimulation.SimIMRPhenomXFinalSpin2017)(*fitted), in_plane)
    return masses | source_frame | {"final_spin": np.minimum(spin, 1.0)}
