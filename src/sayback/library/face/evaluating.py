"""Scoring on a home's own history."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sayback import soc2seq
from sayback.errors import SaybackError
from sayback.library import reports
from sayback.library.face.opened import OpenHome
from sayback.library.rebuilding import last_options

if TYPE_CHECKING:
    from sayback.evaluate.report import (
        CompletionReport,
        ContactTable,
        EvalOptions,
        Evaluation,
        Report,
        RoutingReport,
    )
    from sayback.soc2seq.evaluation.tables import Soc2SeqReport


class Evaluating(OpenHome):
    def evaluate_all(
        self,
        options: "EvalOptions | None" = None,
        *,
        completion: bool = True,
        routing: bool = True,
        report: str | Path | None = None,
    ) -> "Evaluation":
        """Score every job that this history can test, and save the HTML report: see `report()`.

        A copy goes to `report`, if given. Without `options`, it trains as the last training did, and tests
        on up to 30% of a small history.
        """
        from sayback.evaluate.everything import evaluate_everything, share_to_test
        from sayback.evaluate.page import render
        from sayback.evaluate.report import EvalOptions

        copy = None if report is None else reports.checked_destination(report)
        history, settings = self._history(), self.settings
        share = share_to_test(len(history.messages))
        evaluation = evaluate_everything(
            history,
            options or EvalOptions(test_share=share, training=last_options(self._bundles)),
            completion=completion,
            routing=routing,
            caution=settings.caution,
            false_nudges=settings.false_nudges,
            language_model=lambda: self._language_model.get(lite=settings.lite),
            cache=self._home.vectors,
            progress=self._progress,
        )
        self._save(render(evaluation), history.position, copy)
        return evaluation

    def report(self) -> Path | None:
        """The latest HTML report. It quotes messages, so after an erasure there is none."""
        return reports.latest(self._home.reports, self._store.last_erasure(), self._store.position())

    def _save(self, html: str, position: int, copy: Path | None) -> None:
        # An erasure or deletion is either seen here, or its rebuild comes later and deletes the report.
        with self._training():
            if max(self._store.last_erasure(), self._store.last_purge()) > position:
                self._home.vectors.unlink(missing_ok=True)  # The erased text may have been encoded again.
                raise SaybackError(
                    "Something was erased during the evaluation, and the report could have quoted it. "
                    "None was written: evaluate again."
                )
            reports.save(self._home.reports, html, position)
            if copy:
                reports.write_privately(copy, html)

    def evaluate(self, options: "EvalOptions | None" = None) -> "Report":
        """Train on the older part of the history and score on the rest. The models in use are untouched."""
        from sayback.evaluate.replies import evaluate_replies
        from sayback.evaluate.report import EvalOptions

        history = self._history()
        return evaluate_replies(
            history,
            options or EvalOptions(),
            caution=self.settings.caution,
            cache=self._home.vectors,
            progress=self._progress,
        )

    def evaluate_completion(self, options: "EvalOptions | None" = None) -> "CompletionReport":
        """The same for completion."""
        from sayback.evaluate.completion import evaluate_completion
        from sayback.evaluate.report import EvalOptions

        return evaluate_completion(
            self._history(),
            options or EvalOptions(),
            model=self._language_model.get(lite=self.settings.lite),
            progress=self._progress,
        )

    def evaluate_routing(self, options: "EvalOptions | None" = None) -> "RoutingReport":
        """The same for routing."""
        from sayback.evaluate.report import EvalOptions
        from sayback.evaluate.routing import evaluate_routing

        with self._follower.current() as replier:
            encoder = replier.models.encoder
        found: RoutingReport = evaluate_routing(
            self._history(),
            options or EvalOptions(),
            encoder=encoder,
            false_nudges=self.settings.false_nudges,
            cache=self._home.vectors,
            progress=self._progress,
        )
        return found

    def evaluate_contacts(
        self, *, user: str | None = None, exclude: int = 3, fewest: int = 50, seed: int = 0
    ) -> "list[ContactTable]":
        """Tables 3 to 5 of Billah et al., for `user` or else for the three people with most contacts."""
        from sayback.evaluate.contacts import evaluate_contacts

        history = self._history()
        return evaluate_contacts(
            history, user=user, exclude=exclude, fewest=fewest, seed=seed, progress=self._progress
        )

    def evaluate_soc2seq(
        self,
        *,
        variants: Sequence[str] = (),
        preset: str = "default",
        steps: int | None = None,
        test_share: float = 0.1,
        seed: int = 0,
    ) -> "Soc2SeqReport":
        """The Soc2Seq paper's Tables 1 and 2 for this history: all eight variants, or those named."""
        soc2seq.require("Evaluating Soc2Seq")
        from sayback.soc2seq.evaluation.tables import soc2seq_tables

        return soc2seq_tables(
            self._history(),
            variants=variants,
            preset=preset,
            steps=steps,
            test_share=test_share,
            seed=seed,
            progress=self._progress,
        )
