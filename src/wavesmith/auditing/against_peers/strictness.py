"""How strict the comparison with other runs may be, for a catalog, a mode and a time."""

import numpy as np

from wavesmith.auditing.against_peers.templates import Distortion
from wavesmith.auditing.measures.traces import Trace
from wavesmith.auditing.measures.views import View
from wavesmith.waveform.modes import Mode


def deviations_needed(peers: int) -> float:
    """How many errors make a finding. Few peers know the error poorly; many hold rarer healthy shapes."""
    return 4.5 + np.log(peers) + 38 / peers


def core_share(mode: Mode, traces: list[Trace], peers: int) -> float:
    """Below 1, what a few runs share counts as a fault. Among few, that holds for the cleanest modes only."""
    # From l = 4 on, neighbouring runs share bursts of noise and stray tones.
    plain = mode[0] < 4 and not mixes(mode) and all(trace.is_aligned for trace in traces)
    clean = plain or mode == traces[0].dominant
    return 0.7 if peers >= (10 if clean else 30) else 1.0


def mixes(mode: Mode) -> bool:
    """Whether a lower l has this m too, and so rings in this mode as well."""
    return mode[0] > max(2, abs(mode[1]))


def weight_of(trace: Trace, mode: Mode, view: View, view_starts: float, found: Distortion) -> float:
    """Less than 1 where healthy runs differ much, because little of the signal is there."""
    centre = 0.5 * (found.template.start + found.template.end)
    there, weight = float(np.abs(view.series[int(centre - view_starts)])), 1.0
    faint = (0.02 if mode[0] < 4 else 0.003) * trace.peaks[trace.dominant]
    if mode[1] % 2 and view.group != "implied" and trace.peaks[mode] < faint:
        weight = 0.3 if found.in_phase or centre < -100 else 0.6  # a mode that nearly cancels
    if mixes(mode) and view.group != "implied" and centre > 5 and (found.in_phase or found.size < 0):
        weight *= 0.35  # two tones that beat through a null
    if view.group == "tangled":
        weight *= 0.7
    if view.group == "tilted":  # a half of the mode, which may pass through a null
        weight *= there / max(there, 0.8 * trace.level(mode, centre - 5, centre + 5))
    return float(weight)


def is_decisive(trace: Trace, mode: Mode, found: Distortion) -> bool:
    """False where the spins could be to blame: at a large tilt, or in an odd mode's slow, mild change."""
    if trace.frame is not None and np.abs(trace.frame.tilt[trace.span(-90, 20)]).max(initial=0.0) > 0.45:
        return False
    return not (mode[1] % 2 and found.template.end < -100 and abs(found.size) < 0.2)
