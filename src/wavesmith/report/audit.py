"""The folder that an audit writes: audit.json and its page."""

from pathlib import Path

from wavesmith._util.progress import announce
from wavesmith._util.storage import check_output_folder
from wavesmith.auditing.findings import Findings
from wavesmith.report.audit_plots import finding_plot, histogram_plot, parameter_plot, training_plot
from wavesmith.report.page import embedded, write_page
from wavesmith.waveform.modes import label

_MOST_PLOTS, _MOST_PDFS = 50, 10  # each takes about 40 ms to draw; every finding is still listed


def write_audit(findings: Findings, folder: str | Path) -> Path:
    """Write audit.json and report.html into `folder`. Returns the page's path."""
    folder, synthetic = Path(folder), findings.synthetic
    check_output_folder(folder, "audit")
    findings.write_json(folder)
    announce("Drawing the report")
    plots = (finding_plot(finding, findings.catalog[finding.run]) for finding in findings[:_MOST_PLOTS])
    overviews = {
        "histograms": histogram_plot(findings),
        "parameters": parameter_plot(findings),
        "training": training_plot(findings),
    }
    return write_page(
        folder,
        "audit.html",
        title=f"Audit of {findings.catalog.title}",
        synthetic=synthetic,
        findings=findings,
        label=label,
        plots=[embedded(plot, synthetic, rank < _MOST_PDFS) for rank, plot in enumerate(plots)],
        **{name: plot and embedded(plot, synthetic) for name, plot in overviews.items()},
    )
