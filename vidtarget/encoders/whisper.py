"""Speech to timed text with Whisper (Radford et al., ICML 2023), through the `speech` extra."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from vidtarget.encoders.hub import downloading
from vidtarget.encoders.voice import RATE
from vidtarget.errors import DataError, UsageError

# The revision, and the megabytes to download.
MODELS = {
    "openai/whisper-tiny": ("169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 154),
    "openai/whisper-base": ("e37978b90ca9030d5170a5c07aadb050351a65bb", 293),
    "openai/whisper-small": ("973afd24965f72e36ca33b3055d56a652f456b4d", 970),
}
FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
# The paper's rules (section 4.5), with fewer temperatures. A passage that loops, which shows as
# tokens that compress too well, or whose words are unlikely, is decoded again at the next one; if
# the model also thinks that nobody speaks, it is dropped.
_RETRIES = {
    "temperature": (0.0, 0.2, 0.4),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
}
_SOUND_LABEL = re.compile(r"\W*(\[[^]]*]|\([^)]*\)|\*[^*]*\*)?\W*")


def require_extra() -> None:
    """Check that the extra is installed. Call this before anything imports PyTorch."""
    # By default its threads spin while they wait for each other, which crawls on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if not all(map(find_spec, ("torch", "transformers", "silero_vad"))):
        raise DataError(
            "transcribing needs the speech extra, which is not installed.\n"
            "Run `pip install '.[speech]'` in vidtarget's folder."
        )


class Whisper:
    """A loaded model: `tiny`, `base` or `small`, a name on the hub, or a folder."""

    def __init__(self, name: str, *, threads: int) -> None:
        folder = _find(name)

        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._threads = threads
        try:
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(folder)
            self._model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True
            )
        except Exception as error:  # Each kind of file has a reader with errors of its own.
            cause = str(error).partition("\n")[0].rstrip(".")
            raise DataError(
                f"{folder} is not a whole Whisper model ({cause}).\n"
                "Name another with --model, or delete it and download it again."
            ) from error
        tokens = getattr(self._model.generation_config, "lang_to_id", None) or {}
        self._languages = {token.strip("<|>"): number for token, number in tokens.items()}

    def language_code(self, language: str) -> str:
        """The code for a language that a user typed, such as `de`, `de-AT` or `German`."""
        from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

        typed = language.strip().lower()
        code = TO_LANGUAGE_CODE.get(typed) or re.split("[-_]", typed)[0]
        known = sorted(self._languages) or ["en"]
        if code not in known:
            raise UsageError(f"the model has no language {language!r}. Choose: {' '.join(known)}.")
        return code

    def language_of(self, sounds: Sequence[np.ndarray]) -> str:
        """The likeliest language of some passages, each with a vote by its length."""
        import torch

        if not self._languages:
            return "en"
        start = torch.full((len(sounds), 1), self._model.generation_config.decoder_start_token_id)
        with torch.inference_mode():
            logits = self._model(**self._features(sounds), decoder_input_ids=start).logits
        chances = logits[:, -1, list(self._languages.values())].softmax(dim=1).numpy()
        votes = np.average(chances, axis=0, weights=[len(sound) for sound in sounds])
        return list(self._languages)[votes.argmax()]

    def read(
        self, sounds: Sequence[np.ndarray], language: str
    ) -> Iterator[tuple[int, float, float, str]]:
        """Yield (passage, start, end, words) for passages of up to 30 s; times are within each."""
        import torch

        task = {"language": language, "task": "transcribe"} if self._languages else {}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            heard = self._model.generate(
                **self._features(sounds),
                return_timestamps=True,
                return_segments=True,
                **task,
                **_RETRIES,
            )
        for passage, segments in enumerate(heard["segments"]):
            for segment in segments:
                text = self._processor.tokenizer.decode(segment["tokens"], skip_special_tokens=True)
                if not _SOUND_LABEL.fullmatch(text):
                    words = " ".join(text.split())
                    yield passage, float(segment["start"]), float(segment["end"]), words

    def _features(self, sounds: Sequence[np.ndarray]) -> Any:
        import torch

        torch.set_num_threads(self._threads)  # Importing the voice detector sets it to 1.
        return self._processor.feature_extractor(
            list(sounds), sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )


def _find(name: str) -> Path:
    """The folder with a model's files, downloaded first if the hub's cache lacks any."""
    repository = f"openai/whisper-{name}" if f"openai/whisper-{name}" in MODELS else name
    if repository == name and Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository):
        raise UsageError(
            f"--model {name} is not a folder. Choose tiny, base or small, or a name on the hub, "
            "such as openai/whisper-large-v3-turbo."
        )

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision, megabytes = MODELS.get(repository, (None, None))
    paths = [try_to_load_from_cache(repository, file, revision=revision) for file in FILES]
    if not all(isinstance(path, str) for path in paths):
        by_hand = f"give --model a folder with the files of https://huggingface.co/{repository}"
        with downloading(repository, megabytes, by_hand):
            paths = [hf_hub_download(repository, file, revision=revision) for file in FILES]
    return Path(str(paths[0])).parent
