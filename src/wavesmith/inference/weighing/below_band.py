"""What black holes find below the band that a model reaches.

The noise there is independent, so B of the whole band is B of the shared one times the posterior mean of the
likelihood ratio below it. Where few samples carry that mean, the whole band is analysed instead.
"""

import math
from dataclasses import dataclass

import numpy as np

from wavesmith._util.progress import announce
from wavesmith.inference.black_holes.bank import scan_bank
from wavesmith.inference.black_holes.hypothesis import source_of_result
from wavesmith.inference.result import Result
from wavesmith.inference.weighing.contest import FEW_SAMPLES, Contest, Entry, Round, widest
from wavesmith.likelihood.overlaps.exact import detector_strain, log_likelihood_ratio, sample_at
from wavesmith.sampling.sampler import effective_size
from wavesmith.waveform.modes import power

_REWEIGHTED, _SOUND = 300, 10  # samples; and effective ones among them
_UNEXPECTED = 6.0  # in the scan's ln B: what the whole band adds, beyond what the samples say


@dataclass(frozen=True, eq=False)
class BelowBand:
    band_hz: tuple[float, float]
    optimal_snr: float  # there, of the black holes' best fit to the whole band
    snr: float  # of the data, along that fit
    log_bayes_factor: float  # what that part of the data adds to the black holes'
    whole_band: Result | None  # where they were fitted again


def below_band(contest: Contest, played: Round, shared: Entry) -> BelowBand | None:
    """`shared` is the first rival's strongest entry. None where the band was not raised."""
    whole, result = played.whole, shared.result
    if (count := int(np.sum(whole.frequencies_hz < result.network.band_hz[0]))) < 2:
        return None
    announce("Looking below the shared band")
    low, rival = whole.within(slice(count)), contest.black_holes
    source, rows = source_of_result(result), range(min(_REWEIGHTED, len(result.posterior["phase"])))
    values = np.array([log_likelihood_ratio(source, low, sample_at(result.posterior, row)) for row in rows])
    gain, again = float(np.logaddexp.reduce(values) - math.log(len(values))), None
    best = sample_at(
        result.posterior, int(np.argmax(values + result.posterior["log_likelihood_ratio"][rows]))
    )

    wide = widest(rival, whole, shared.choices)
    prior = rival.prior(wide)
    scanned = scan_bank(whole, prior).log_evidence(prior) - scan_bank(result.network, prior).log_evidence(
        prior
    )
    verdicts = {result.verdict, played.model.result.verdict}
    in_doubt = "signal" in verdicts and effective_size(values) < _SOUND
    if in_doubt or (scanned > gain + _UNEXPECTED and ("signal" in verdicts or "glitch" not in verdicts)):
        # Where the shared band holds little, it cannot say at which masses the rest lies.
        choices = {} if result.verdict == "signal" else wide
        again = shared.again(choices, FEW_SAMPLES, whole).result
        source, best, gain = (
            source_of_result(again),
            again.best_fit,
            again.log_bayes_factor - result.log_bayes_factor,
        )
    signal = (detector_strain(source, low, best) * low.whitener).ravel()
    optimal = math.sqrt(power(signal))
    matched = float(np.vdot(signal, low.whitened).real / (optimal + 1e-300))
    return BelowBand((whole.band_hz[0], result.network.band_hz[0]), optimal, matched, gain, again)
