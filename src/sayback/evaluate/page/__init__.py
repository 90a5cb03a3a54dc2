"""An evaluation as one HTML file, which loads nothing and runs nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from sayback.evaluate.report import Evaluation


def render(evaluation: Evaluation) -> str:
    templates = Environment(loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(evaluation=evaluation)
