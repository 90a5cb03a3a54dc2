"""Scoring on a home's own history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayback.library.face.opened import OpenHome

if TYPE_CHECKING:
    from sayback.evaluate.report import CompletionReport, ContactTable, EvalOptions, Report, RoutingReport
    from sayback.evaluate.soc2seq import Soc2SeqReport


class Evaluating(OpenHome):
    def evaluate(self, options: "EvalOptions | None" = None) -> "Report":
        """Train on the older part of the history and score on the rest. The models in use are untouched."""
        from sayback.evaluate.replies import evaluate_replies
        from sayback.evaluate.report import EvalOptions

        history = self._store.history(self._progress)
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
            self._store.history(self._progress),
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
        return evaluate_routing(
            self._store.history(self._progress),
            options or EvalOptions(),
            encoder=encoder,
            false_nudges=self.settings.false_nudges,
            cache=self._home.vectors,
            progress=self._progress,
        )

    def evaluate_contacts(
        self, *, user: str | None = None, exclude: int = 3, fewest: int = 50, seed: int = 0
    ) -> "list[ContactTable]":
        """Tables 3 to 5 of Billah et al., for `user` or else for the three people with most contacts."""
        from sayback.evaluate.contacts import evaluate_contacts

        history = self._store.history(self._progress)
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
        from sayback.evaluate.soc2seq import VARIANTS, soc2seq_tables

        return soc2seq_tables(
            self._store.history(self._progress),
            variants=variants or tuple(VARIANTS),
            preset=preset,
            steps=steps,
            test_share=test_share,
            seed=seed,
            progress=self._progress,
        )
