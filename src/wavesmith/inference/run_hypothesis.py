"""The hypothesis that the signal is one of a catalog's own runs: the Proca paper's NR column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.collection import Catalog, as_names
from wavesmith.catalog.opening import as_catalog
from wavesmith.catalog.parameters import choose_parameters
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.direct import analyse_runs, cell_weights
from wavesmith.inference.diagnostics.resolution import (
    catalog_edge_remarks,
    unresolved_by_runs,
    unresolved_remarks,
)
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.hypotheses import OfFamilies
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Result
from wavesmith.inference.summary import summarise
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.sources.single_run import source_of
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.fitting import derived_columns
from wavesmith.surrogate.model import MASS_PRODUCT, WaveformFamily

RUN_COLUMN = "run_index"


@dataclass(frozen=True, eq=False)
class Simulations(OfFamilies):
    catalog: Catalog
    sources: Sequence[WaveformFamily]
    space: ParameterSpace  # without parameters where the runs span no region
    parameters_given: list[str]

    @classmethod
    def of(cls, given: Any, named: Sequence[str] | None) -> Simulations:
        catalog, parameters = as_catalog(given), as_names(named)
        if not isinstance(catalog, Catalog) or not len(catalog):
            raise InputError("`infer` takes a model, a catalog with runs in it, or a run.")
        sources = [source_of(run) for run in catalog]
        space = sources[0].space
        try:
            names = choose_parameters(catalog, parameters)
            if len(catalog) >= 3 * len(names) or parameters:
                space = ParameterSpace.around(names, _points(catalog, names), {})
        except InputError:
            # A sparse catalog has no region to spread a prior over; `test` says that its runs count alike.
            if parameters:
                raise
        return cls(catalog, sources, space, parameters)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return dict(self.space.ranges)

    @property
    def origin(self) -> dict[str, Any]:
        return {
            "model": self.catalog.path and str(self.catalog.path.absolute()),
            "method": "simulations",
            "parameters": self.parameters_given,
            "synthetic_model": self.catalog.synthetic,
        }

    def test(
        self,
        network: Network,
        choices: Mapping[str, PriorChoice],
        seed: int,
        keep_band: bool,
        samples: int,
        settings: Mapping[str, Any],
    ) -> Result:
        prior, runs = Prior.chosen(self.space, choices), self.catalog.runs
        own_joint = {
            names: density for names, density in prior.joint.items() if set(names) & set(self.ranges)
        }
        if any(set(names) - set(self.ranges) for names in own_joint):
            raise InputError(
                "On the runs themselves, a joint prior may not mix their parameters with others. "
                "Build a model."
            )
        weights, remarks = np.full(len(runs), 1 / len(runs)), list(self.catalog.remarks)
        if self.space.names:
            weights = cell_weights(replace(prior, joint=own_joint), _points(self.catalog, self.space.names))
        elif len(runs) > 1:
            remarks.append(
                "Each run has the same prior weight. To weigh them by the region that they stand for, "
                "name --parameters."
            )
        other_joint = {names: density for names, density in prior.joint.items() if names not in own_joint}
        one_run = replace(prior, space=self.sources[0].space, parameters=(), joint=other_joint)
        posterior = analyse_runs(self.sources, weights, network, one_run, seed, keep_band, samples)

        columns = {RUN_COLUMN: np.arange(len(runs), dtype=float)}
        columns |= derived_columns(self.catalog, one_run.space)
        own = tuple(
            {name: values[rows] for name, values in columns.items()}
            for rows in (posterior.run_of_sample, [posterior.best_run])
        )
        table = [
            {
                "run": run.name,
                "parameters": dict(run.parameters),
                "log_bayes_factor": each.log_bayes_factor,
                "log_bayes_factor_error": each.log_bayes_factor_error,
                "max_log_likelihood_ratio": each.best_fit["log_likelihood_ratio"],
                "prior_weight": float(weight),
                "posterior_weight": float(posterior_weight),
            }
            for run, each, weight, posterior_weight in zip(
                runs, posterior.each, weights, posterior.posterior_weights, strict=True
            )
        ]
        unresolved = unresolved_by_runs(columns, own[0], skipped=(RUN_COLUMN, MASS_PRODUCT))
        remarks += unresolved_remarks(unresolved, self.space.names or tuple(runs[0].parameters))
        remarks += catalog_edge_remarks(self.space.names, columns, weights, posterior.posterior_weights)
        best = self.sources[posterior.best_run]
        result = summarise(posterior.combined, best, one_run, network, settings, (own[0], own[1]), remarks)
        return replace(
            result,
            runs=table,
            unresolved=unresolved,
            settings=result.settings | prior.described(),
            posterior=result.posterior
            | {"log_prior": result.log_prior + np.log(weights[posterior.run_of_sample])},
        )

    def signals(self, result: Result, count: int) -> ComplexArray:
        samples = (sample_at(result.posterior, index) for index in range(count))
        return np.array(
            [detector_strain(self.sources[int(each[RUN_COLUMN])], result.network, each) for each in samples]
        )


def _points(catalog: Catalog, names: Sequence[str]) -> RealArray:
    return np.array([[run.parameters[name] for name in names] for run in catalog], dtype=float)
