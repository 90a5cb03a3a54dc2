"""Presage through its C API: its smoothed trigrams, made from the history, and its recency predictor."""

import ctypes
import os
import subprocess
from pathlib import Path

from benchmarks.contenders.typist import folded, type_cases
from benchmarks.processes import Json

# Presage knows no messages, and splits words at an apostrophe, so it is given a word and a letter for those.
_EDGE, _APOSTROPHE = "qqedge", "ʼ"
_Stream = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)

# As in Debian's own file, but for the database, the number of words and the learning.
_SETTINGS = """<?xml version="1.0" encoding="UTF-8" standalone="no" ?>
<Presage>
  <PredictorRegistry><PREDICTORS>Trigrams Recency</PREDICTORS></PredictorRegistry>
  <ContextTracker><LOWERCASE_MODE>yes</LOWERCASE_MODE><ONLINE_LEARNING>no</ONLINE_LEARNING></ContextTracker>
  <Selector><SUGGESTIONS>4</SUGGESTIONS><REPEAT_SUGGESTIONS>yes</REPEAT_SUGGESTIONS></Selector>
  <ProfileManager><AUTOPERSIST>false</AUTOPERSIST></ProfileManager>
  <Predictors>
    <Trigrams>
      <PREDICTOR>SmoothedNgramPredictor</PREDICTOR><LOGGER>ERROR</LOGGER>
      <DBFILENAME>ngrams.db</DBFILENAME><DELTAS>0.01 0.1 0.89</DELTAS><LEARN>false</LEARN>
      <DatabaseConnector><LOGGER>ERROR</LOGGER></DatabaseConnector>
    </Trigrams>
    <Recency>
      <PREDICTOR>RecencyPredictor</PREDICTOR><LOGGER>ERROR</LOGGER>
      <LAMBDA>1</LAMBDA><N_0>1</N_0><CUTOFF_THRESHOLD>20</CUTOFF_THRESHOLD>
    </Recency>
  </Predictors>
</Presage>
"""


def train(job: Json) -> None:
    os.chdir(job["folder"])
    Path("history.txt").write_text(_stream(job["texts"]), encoding="utf-8")
    Path("presage.xml").write_text(_SETTINGS, encoding="utf-8")
    program = Path(job["environment"], "usr/bin/text2ngram")
    for order in "123":
        command = [str(program), "-n", order, "-f", "sqlite", "-o", "ngrams.db", "history.txt"]
        libraries = {"LD_LIBRARY_PATH": str(_libraries(job))}
        subprocess.run(command, env=os.environ | libraries, stdout=subprocess.DEVNULL, check=True)


def answer(job: Json) -> Json:
    os.chdir(job["folder"])
    os.environ["HOME"] = job["folder"]
    ctypes.CDLL(str(next(_libraries(job).glob("libtinyxml.so.*"))), ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(str(_libraries(job) / "libpresage.so.1"))
    past, future = ctypes.create_string_buffer(2**16), ctypes.create_string_buffer(1)
    streams = _Stream(lambda _: ctypes.addressof(past)), _Stream(lambda _: ctypes.addressof(future))
    presage = ctypes.c_void_p()
    if library.presage_new_with_config(
        streams[0], None, streams[1], None, b"presage.xml", ctypes.byref(presage)
    ):
        raise RuntimeError("Presage did not start.")

    def predict(case: Json, head: str, typed: str) -> list[str]:
        past.value = _stream([*(text for _, text in case["script"]), head + typed]).encode()
        found = ctypes.POINTER(ctypes.c_char_p)()
        if library.presage_predict(presage, ctypes.byref(found)):
            raise RuntimeError("Presage could not predict.")
        words: list[str] = []
        while word := found[len(words)]:
            words.append(word.decode(errors="replace").replace(_APOSTROPHE, "'"))
        library.presage_free_string_array(found)
        return [word for word in words if word != _EDGE]

    return type_cases(job, predict)


def _stream(texts: list[str]) -> str:
    return "".join(f"\n{_EDGE} {folded(text)}" for text in texts).replace("'", _APOSTROPHE)


def _libraries(job: Json) -> Path:
    return next(Path(job["environment"]).glob("usr/lib/*/libpresage.so.1")).parent
