"""Every number that decides a finding or a drop, with its unit and its reason.

They were set on generated and real catalogs; docs/auditing.md has the rates that they give. A name that ends
in `_M` is a time in M. The spans and filters that define a measurement stay with that measurement.
"""

from typing import NamedTuple

# What a run is: measures/traces, measures/binaries
SILENT_BELOW = 1e-12  # r h / M or r M psi4, which are of order 0.1
FEWEST_SAMPLES, SHORTEST_RUN_M = 30, 40  # with less, no merger can be located
VANISHES_BELOW = 3e-4  # of the dominant mode's peak: symmetry leaves only numerical error in such a mode
AUDIBLE_OVER_NOISE = 6  # times its background: a lower peak has no shape to compare
RINGS_ON_ABOVE = 0.2  # of the peak, 50 to 80 M after it, where a black hole is near 0.01
INSPIRAL_HEARD_ABOVE = 0.01  # of the peak, 80 to 150 M before it: below, the bodies fall straight in
PLAIN_INSPIRAL_SWING = 0.1  # of the amplitude: an eccentricity of about 0.05
PRECESSING_ASYMMETRY = 0.02  # of a pair's amplitude: numerical error makes +m and -m differ by less
LARGEST_RECENTRING_M = 20  # a larger move of the peak, on undoing precession, is a wrong frame
ALIGNED_SPIN = 2e-3  # dimensionless, in the plane: initial data leave this much in an aligned run
FASTEST_ORBIT = 0.3  # M omega; a boson star's frequency, over the boson's mass, lies between this and 1

# What is usual, and what neighbours share: measures/survey, measures/neighbourhood
CONSTANT_PARAMETER = 1e-3  # of its size: a smaller range is the scatter of initial data
FLOOR_REACHED = 0.03  # of the peak: a run that ends louder does not show the noise floor
FRINGE_CONTRAST = 0.35  # faint runs' peaks over loud runs': below it, colliding stars interfere
FRINGE_LEEWAY = 2.0  # times each limit: a catalog with fringes holds more shapes throughout
FAINT_RUN = 0.7  # of the loud runs' peak: a fainter run is a difference of large parts, and changes quickly
FEWEST_SHARING = 2  # neighbours with a feature make it physics; one could be faulty itself
MOST_NEIGHBOURS = 8  # runs; among more, two are faulty too often
NEIGHBOURS_ALONG_AXIS = 4  # runs: two on each side, in one parameter
NEAR_MISS = 0.5  # a score that shows the same feature as a finding does, only weaker
COMMON_AMONG = 0.3  # of the peers: what so many show is the nature of the catalog
SCATTERED_BELOW, CLUSTERED_ABOVE = 0.3, 0.4  # togetherness, 0 to 1: faults scatter, and physics clusters

# Against itself: integrity
CERTAIN = 100.0  # the score of a fault that is no matter of degree
LEAST_AFTER_PEAK_M = 4  # a run that ends sooner was still rising
UNMERGED_LEVEL, UNMERGED_AFTER_M = 0.6, 60  # of the peak, this long after it: no black hole is so loud
PEERS_FADE_BELOW = 0.1  # of the peak: where stars end this low, a loud end is no ringing remnant
LEAST_GAP_M, LEAST_GAP_STEPS = 2.5, 3.5  # a spline bridges less, and output steps jitter
FROZEN_ABOVE, LEAST_FROZEN_M = 0.01, 1  # of the mode's peak, for this long: less may be rounding
HEAVIEST_REMNANT = 1.001  # of the total mass, which tables round

# Against itself: roughness
LEAST_ROUGHNESS = 0.012  # of the local amplitude; a step leaves a third of its size
ROUGHNESS_FLOOR_INSPIRAL, ROUGHNESS_FLOOR_BURST = 0.2, 0.05  # of the peak; bursts hold much signal low down
SMOOTH_WAVE_MARGIN = 2  # times what a smooth wave leaves: its rate is only estimated
NOISE_FROM = 0.05  # of what a smooth wave may leave: less is the peers' signal, and not their noise
ROUGHER_THAN_USUAL = 5.0  # times the peers' upper quartile, at that time: noise has a long tail
ROUGHER_THAN_NEARBY = 2  # times what two neighbours have within 50 M: a sharp onset moves from run to run
ROUGHER_THAN_NEIGHBOURS = 3.0  # times two neighbours' scores, at any time: among few runs it moves further
MOST_EXCUSED_ROUGHNESS = 2.0  # the score of a burst that its neighbours can excuse, unless that is common
OWN_LOUD_NOISE, OWN_QUIET_NOISE = 4, 0.5  # times a run's own: without peers, and at the least with them
SEAM_MARGIN = 6  # times the limit: models of precession join two descriptions at the peak
JUNK_SETTLES_M = 30  # the last of the junk still shows in the weakest modes
LEAST_RINGING_M = 100  # searched after the peak; once all runs have faded, no signal is left to spoil
SHARP_ABOVE = 0.4  # of the worst score, at the run's own sampling: then single samples are at fault
SPIKE_BELOW = 0.85  # the second residual over the first; a step has two alike

# Against itself: repeats
SAME_POINT, OTHER_POINT = 3e-4, 5e-3  # of each parameter's range; between them, neither is assumed
SAME_PARAMETER = 0.01  # relative: initial data differ by this much between resolutions
SAME_DESCRIPTION = 2e-3  # absolute: the rounding of a table's labels and angles
SAME_ENVELOPE, SAME_WAVEFORM = 0.01, 1e-5  # relative: worth comparing, and a copy but for rounding
LEAST_BETWEEN_RUNS, LEAST_BETWEEN_RADII = 0.05, 0.1  # of the peak: truncation and the near zone leave less
WEAK_MODE_MARGIN, WEAK_MODE_FLOOR = 2.0, 0.2  # times those, and of the dominant peak: weak modes err more
RADII_OVER_USUAL = 3  # times the other runs' difference, which is the near zone's
PLAUSIBLE_MISFIT, CULPRIT_MISFIT = 0.15, 3  # a parameter score, and times its twin's: above both it is blamed

# Against physics: ringdown
RUNG_DOWN = 0.025  # of the peak: a run that ends above it has lost part of its ringdown
SHORT_BLACK_HOLE_M, SHORT_STAR_M = 80, 65  # after the peak: a later end is not short, however loud
FEWEST_STARS, STARS_THAT_DECAY = 8, 0.85  # peers, and their fraction, that hold stars to a black hole's rules
BRIEF_RINGDOWN_M = 110  # where most runs fade sooner, no echo or remnant ripples the decay
LEAST_PLATEAU = 0.012  # of the mode's peak: real catalogs have floors up to this
PLATEAU_OVER_FLOOR = 2.5  # times the peers' floor, which varies from run to run
LONE_FLOOR, LONE_FLOOR_OF_DOMINANT = 0.005, 0.001  # of those peaks: a real catalog's, taken without peers
STILL_DECAYING = 0.4  # of the level 25 M before: a mode below it has not levelled off
FADES_LATER = 0.3  # of the plateau, at the end of a long run: it was an echo or a late collapse
MEMORY_LEAK = 0.03  # of the offset in (2,0): a recoil puts this much into other modes
LEAST_RIPPLE, LEAST_PRECESSING_RIPPLE = 0.03, 0.06  # of the amplitude: overtones, and unequal +m and -m
RIPPLE_OVER_USUAL, LONE_RIPPLE = 3, 0.02  # times the peers' ripple, and the ripple taken without peers
RIPPLE_OVER_TAIL, RIPPLE_OVER_NEIGHBOURS = 2, 2.5  # times what precession leaves, and what neighbours share
FEWEST_SWINGS = 3  # changes of sign: with fewer it is a hump, and no ripple
KERR_ALIGNED, KERR_UNDONE, KERR_TILTED = 0.06, 0.15, 0.24  # of the frequency: a tilt mixes in other m
PROGRADE_SPIN = 0.3  # of the remnant: a lower one may point against the orbit

# Against physics: symmetry
LEAST_ASYMMETRY = 0.03  # of the local amplitude: a drifting centre of mass leaves less
CLEAN_ASYMMETRY = 0.009  # of the other pairs: below it they prove that the run does not precess
ASYMMETRY_FLOOR = 0.2  # of the mode's peak, added to the local amplitude: faint stretches are noisy
LEAST_MODULATION = 0.035  # of a mode in the inspiral: less is the usual drift of the centre of mass
ECCENTRIC_MODULATION = 2.5  # times l times the dominant mode's: eccentricity modulates every mode
LEAK_OVER_USUAL, LONE_LEAK = 3, 2e-4  # times the peers'; without peers, this of the dominant peak
ALIGNED_LEAK = 0.005  # of (l,l): spins that count as aligned tilt this much into (l,l-1)
SLIGHT_TILT = 0.03  # tan(beta / 2): a larger one modulates the modes itself
INSPIRAL_ENDS_M, FEWEST_ORBITS = -80, 2  # later, or over fewer, a trend cannot be told from a modulation

# Against the peers: tails
LEAST_FLUTTER = 0.02  # of the local amplitude: smoothing leaves less of a healthy decay
LOUDEST_PLATEAU = 0.1  # of the mode's peak: above it, a star rings on
LEVEL_ABOVE, SHORTEST_TAIL_M = 0.85, 130.0  # of the stretch before, in a run this long: it no longer decays
TAIL_OVER_PEERS = 3.0  # times the usual, or what neighbours share: tails vary widely
EARLY_END, LONGER_NEIGHBOURS = 0.6, 0.7  # of their length, for this fraction of them: lengths vary by less
LEAST_MISSING_POWER = 0.02  # of a run's power: a mismatch of 1%

# Against the peers: spectra
STRAY_OVER_PEERS = 3.0  # times the usual, or what neighbours share: the flank of a spectrum is steep
LEAST_STRAY = 0.005  # of the local amplitude: what a step of 10% leaves far from the signal's frequencies
STRAY_FLOOR = 0.2  # of the mode's peak, the least local amplitude: faint stretches are noisy

# Against the peers: parameter_mismatch
LEAST_MISS = {"amplitude": 0.05, "frequency": 0.03, "real part": 0.2}  # relative: a local fit's own error
MISS_OVER_NEIGHBOURS = 5.0  # times their misses, so that a fringe or a sparse corner is no fault
MISS_FLOOR = 0.7  # of the catalog's 95th percentile: a few neighbours can fit well by luck
MISS_AT_EDGE = 1.5  # times the limit: there the prediction is an extrapolation
MISS_WEIGHT_TILTED = 0.6  # times the score: the prediction leaves the spins' directions out
NULL_BELOW = 0.15  # of the neighbours' power: a quadratic leaves this much at the null of a fringe
MOST_SUSPECTS = 0.15  # of the peers, that are kept from predicting the others

# Against the peers: shapes, distortions
FEWEST_SHAPE_PEERS = 6  # runs; with fewer, every shape is new
LEAST_HUMP, LEAST_RAMP = 0.05, 0.08  # of the amplitude: real catalogs' own errors reach this
LEAST_SLIP_RAD = 0.15  # of the phase, likewise
MOSTLY_PLAIN = 0.75  # of the peers: with fewer plain inspirals, all are compared as complex series
FEWEST_TILTED = 15  # runs; a tilted merger has more shapes than fewer can show
LARGEST_ORBITAL_TILT = 0.36  # tan(beta / 2), 40 degrees: beyond, the phase of (2,2) leaves the orbit's
TILTED_MARGIN_AT_MERGER, TILTED_MARGIN_BEFORE = 2.0, 1.3  # times the limit: no frame undoes a tilt wholly

# Against the peers, in amplitude and phase: inspirals, basis, measures/amplitude_phase
CURVE_FLOOR, CURVE_OVER_NOISE = 0.015, 3  # of the mode's peak, and times the noise: below, a curve is flat
LEAST_EVEN_HALF, LEAST_ODD_HALF = 0.5, 0.1  # of the mode: a smaller half is mostly the other's error
TILT_NEEDED_ABOVE = 0.02  # of the peak: where the run is fainter, the frame need not be trusted
CANCELLING_MODE, CANCELLING_DIP = 0.05, 0.55  # of the dominant peak, and of its own past: it nears a null
DEVIATIONS, DEVIATIONS_AMONG_FEW = 4.5, 38  # sigma: the first + ln n + the second / n, for n peers
CORE = 0.7  # of the peers, the plainest: a basis starts from them, so that faults cannot teach it
FEWEST_FOR_CLEAN_CORE, FEWEST_FOR_CORE = 10, 30  # runs; among fewer, a core lacks healthy shapes
NEARLY_CANCELLED, NEARLY_CANCELLED_L4 = 0.02, 0.003  # of the dominant peak: such an odd mode changes quickly
CANCELLED_WEIGHT, CANCELLED_AT_MERGER = 0.3, 0.6  # times its score; the second for amplitude at merger
MIXED_WEIGHT = 0.35  # times the score of a ringdown whose two tones beat through a null
PRECESSING_WEIGHT = 0.7  # times the score of a curve that precession still shapes
DECISIVE_TILT, DECISIVE_ODD_SIZE = 0.45, 0.2  # tan(beta / 2) above, or a slow change below: spins may do it
INSPIRAL_HINT = 0.3  # a score that is no finding, but says which of two modes is at fault
CLEAR_DEVIATIONS, CLEAR_SIZE = 12.0, 0.05  # sigma, and relative: a distortion that keeps a curve from a basis
CURVE_ERROR, CURVE_ERROR_AMONG_FEW = 0.001, 0.04  # relative, the second over n: no curve is more exact
PRIOR_MISFIT = 10.0  # chi squared: or a catalog that fits to rounding would call every other curve odd
LEAST_CALIBRATION = 0.6  # of the median scatter: a quartile of few runs can be small by luck

# Against the peers, as complex series: bursts, windows
MERGER_WITHIN_M = 90  # of the peak; further off, bursts slide past, and their flanks look like slow changes
TILTED_HINT = 0.6  # a score that is no finding, but shows that the dominant mode is at fault
WINDOW_FLOOR = 0.02  # of the peak: fainter stretches weigh less, and below a tenth of it nothing
WINDOW_ERROR = 1e-3  # relative: no run is taken to be more exact
WINDOW_DEVIATIONS, WINDOW_DEVIATIONS_AMONG_FEW = 4, 20  # sigma: the first + the second / n, for n peers
BROAD_M, BROAD_AMONG_FEW = 25.0, 6.0  # a wider hump needs 1 + the second / n more: few runs have few shapes
SUSPECT_SCORE, LEAST_CLEARED = 1.2, 0.85  # a run above it teaches no other, but this fraction always does
FEWEST_FOR_SHARED_FAULTS = 20  # runs; among fewer, scattered and clustered cannot be told apart


class Tolerance(NamedTuple):
    """How far a distortion of a complex series must stand out. The limits add in quadrature."""

    drift: float  # the variance of a slow change, for each unit by which the peers are unlike the run
    above_rest: float  # times what it leaves unexplained: a fault is simple, and new physics is not
    above_neighbours: float  # times what two neighbours show
    broad: float  # times the least size, for a slow change: that is what physics does most often
    nonlinear: float  # times its size squared, since the size nears 1 where nothing was expected
    inexact: float = 0.0  # the fraction of a series that counts as noise
    margin: float = 1.0  # times the whole limit
    seeks_shared_faults: bool = False


AT_MERGER = Tolerance(5.0, 1.25, 2.5, 3.5, 0.8, seeks_shared_faults=True)
AWAY_FROM_MERGER = Tolerance(5.0, 1.6, 2.5, float("inf"), 2.2)
TILTED_MERGER = Tolerance(0.3, 0.7, 0.0, 3.0, 1.1, inexact=0.005, margin=1.2)  # no run is near another

# One finding for each fault: merging
SAME_FAULT_WITHIN_M = 40.0  # a fault disturbs the checks this far from itself
SIDE_EFFECT_BELOW = 0.5  # of the worst score: a lesser finding in another mode is its side effect

# What `build` leaves out: screening, selecting
BROKEN_FROM = {"short-ringdown": 2.0, "step": 3.0, "spike": 3.0, "noise-burst": 3.0}  # scores beyond doubt
MOST_RUNS = 0.5  # of the catalog: a kind that more have is its nature, and dropping them would leave nothing
LEAST_HARM = 3.0  # times the neighbours' errors: a healthy run that is hard to fit can double them
HARM_IF_BORDERLINE = 30.0  # likewise, over the score cubed: healthy runs seldom score much above 1
LEAST_OVERALL_HARM = 1.2  # likewise, over the whole waveform: below, the run may teach more than it spoils
HARM_AROUND_M = (5.0, 15.0)  # before and after a finding: a change of level or phase outlasts it
ENOUGH_RUNS = 12  # for each parameter; with fewer, any run sways a fit, and the least harm rises in step
LEAST_SCORE_AT_EDGE = 2.5  # the last run of a range may be the first with new physics
HARM_AT_EDGE = 50.0  # in place of the least harm, below that score: healthy runs there were seen to reach 3
