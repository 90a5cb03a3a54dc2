"""Recognises which of the starter bank's situations a message is."""

from dataclasses import dataclass

import numpy as np

from sayback.arrays import Floats, softmax, unit
from sayback.progress import SILENT, Progress
from sayback.reply.starter.bank import Bank, load_bank
from sayback.text.encoder import Encoder


@dataclass(frozen=True)
class Reading:
    situations: Floats
    intents: Floats
    decision: float
    clarity: float


class SituationModel:
    def __init__(self, bank: Bank, centres: Floats) -> None:
        self._centres = centres
        self._decides = np.array([situation.decision for situation in bank.situations])
        self._replies = np.zeros((len(bank.situations), len(bank.intents)))
        names = list(bank.intents)
        for row, situation in zip(self._replies, bank.situations, strict=True):
            for rank, name in enumerate(situation.replies):
                row[names.index(name)] = 0.7**rank
            row /= row.sum() or 1

    def read(self, text: str, vector: Floats) -> Reading:
        chances = softmax(20 * self._centres @ vector)
        intents = chances @ self._replies
        return Reading(chances, intents, float(chances @ self._decides), float(chances.max() * intents.sum()))


def load_situation_model(encoder: Encoder, progress: Progress = SILENT) -> SituationModel:
    bank = load_bank()
    centres = [encoder.encode_all(situation.messages).mean(axis=0) for situation in bank.situations]
    return SituationModel(bank, unit(np.array(centres)))
