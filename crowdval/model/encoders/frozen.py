"""A Hugging Face encoder, loaded by name or from a folder, and never trained."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import errors as hub_errors
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from crowdval.errors import CrowdvalError

_UNUSED_PARTS = ("pooler.", "decoder.")
_MAX_CHARACTERS_A_TOKEN = 100


@dataclass(frozen=True)
class FrozenEncoder:
    """A tokenizer and its model.

    Attributes:
        fingerprint: A digest of the model's settings and weights.
        width: The length of the vector that each token gets.
    """

    name: str
    tokenizer: Any
    model: Any
    fingerprint: str
    width: int

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[NDArray[np.int32]]:
        """Return the ids of each text's first tokens, with the model's own marks; none if blank."""
        # A word is at least one token, so the rest of a long text need not be tokenized.
        starts = [
            " ".join(text.split(None, max_tokens)[:max_tokens])[
                : max_tokens * _MAX_CHARACTERS_A_TOKEN
            ]
            for text in texts
        ]
        found = self.tokenizer(starts, truncation=True, max_length=max_tokens)["input_ids"]
        return [
            np.array(ids if start else [], np.int32)
            for ids, start in zip(found, starts, strict=True)
        ]

    def encode(self, documents: Sequence[NDArray[np.int32]]) -> list[NDArray[np.float16]]:
        """Return the last layer's output for each document: a row a token."""
        try:
            states = _last_layer(self.model, documents, self.tokenizer.pad_token_id).half().cpu()
        except torch.OutOfMemoryError as error:
            raise CrowdvalError(
                f"The GPU has too little memory for {self.name}. "
                "Lower --max-tokens, or use a smaller encoder or --device cpu."
            ) from error
        outputs = [rows[: len(ids)] for rows, ids in zip(states.numpy(), documents, strict=True)]
        if not all(np.isfinite(rows).all() for rows in outputs):
            raise CrowdvalError(
                f"{self.name} gives outputs that are undefined or too large to keep. "
                "Use another encoder."
            )
        return outputs


def load_encoder(source: str | Path, max_tokens: int, device: torch.device) -> FrozenEncoder:
    """Load an encoder, and check that it can read ``max_tokens`` tokens. No code of its own runs.

    Args:
        source: A folder that ``save_pretrained`` wrote, or a name on the Hugging Face Hub.
    """
    name = str(source)
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise CrowdvalError(
                f"{name} holds no encoder: it has no config.json. Give a folder that "
                "save_pretrained wrote, with the model and its tokenizer."
            )
    elif folder.exists() or isinstance(source, Path):
        raise CrowdvalError(f"{name} is not a folder. Give an encoder's folder, or its name.")
    with _quietly():
        tokenizer, model = _read(name, str(folder) if folder.is_dir() else name)
        width = _try_out(name, tokenizer, model, max_tokens)
    fingerprint = _fingerprint(model)
    return FrozenEncoder(name, tokenizer, model.to(device), fingerprint, width)


def _read(name: str, location: str) -> tuple[Any, Any]:
    """Return the tokenizer, and the model without any decoder."""
    try:
        model, report = transformers.AutoModel.from_pretrained(
            location,
            trust_remote_code=False,
            attn_implementation="eager",  # A model's settings could name a kernel to download.
            dtype=torch.float32,
            output_loading_info=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(location, trust_remote_code=False)
    except Exception as error:  # Four libraries take part, and each has its own errors.
        raise CrowdvalError(_explain(name, error)) from error
    # Where files are missing, transformers makes up random weights or an empty vocabulary.
    if missing := sorted(
        key for key in report["missing_keys"] if not key.startswith(_UNUSED_PARTS)
    ):
        raise CrowdvalError(f"{name} lacks some of its weights, such as {missing[0]}. Use another.")
    if len(tokenizer) <= 2 * len(tokenizer.all_special_ids) and not any(
        token.isalnum() for token in tokenizer.get_vocab()
    ):
        raise CrowdvalError(f"{name} has no tokenizer. Save the model's own in the same folder.")
    tokenizer.truncation_side = "right"
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    return tokenizer, model.eval()


def _explain(name: str, error: BaseException) -> str:
    """Say in one line why loading failed."""
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if caused_by(hub_errors.GatedRepoError):
        return f"{name} is gated. Accept its terms on Hugging Face, then run: hf auth login"
    if caused_by(hub_errors.RepositoryNotFoundError, hub_errors.HFValidationError):
        return (
            f"{name} is neither a folder nor a model on Hugging Face that you may read. "
            "Names look like FacebookAI/roberta-base."
        )
    if caused_by(hub_errors.LocalEntryNotFoundError, hub_errors.HfHubHTTPError):
        return (
            f"{name} is not a folder here, and could not be downloaded from Hugging Face. "
            "Check the name and the connection, or give a folder that holds the model."
        )
    if "trust_remote_code" in str(error):
        return f"{name} needs to run code of its own, which crowdval never allows. Use another."
    return f"{name} could not be loaded as an encoder: {_first_line(error)}"


def _try_out(name: str, tokenizer: Any, model: Any, max_tokens: int) -> int:
    """Encode one document of full length, and return the width of the outputs.

    This is done on the CPU, where a failure is an exception that can be explained.
    """
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    limit = min(size for size in (tokenizer.model_max_length, positions) if size > 0)
    if max_tokens > limit:
        raise CrowdvalError(f"{name} reads at most {limit:,} tokens. Lower --max-tokens.")
    try:
        last_word = max(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids))
        return _last_layer(model, [np.full(max_tokens, last_word, np.int32)], None).shape[2]
    except Exception as error:  # Whatever the model raises, it cannot serve.
        raise CrowdvalError(
            f"{name} cannot encode a text of {max_tokens} tokens from its tokenizer: "
            f"{_first_line(error)} Lower --max-tokens, or use another encoder."
        ) from error


@torch.inference_mode()
def _last_layer(
    model: Any, documents: Sequence[NDArray[np.int32]], padding: int | None
) -> torch.Tensor:
    """Run the model on documents that are padded at their ends, where it does not look."""
    rows = [torch.from_numpy(ids).long() for ids in documents]
    ids = pad_sequence(rows, batch_first=True, padding_value=padding or 0)
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    output = model(input_ids=ids.to(model.device), attention_mask=mask.to(model.device))
    states: torch.Tensor = output.last_hidden_state
    return states


def _fingerprint(model: Any) -> str:
    """Digest the settings and weights, so that a name or folder with new contents is noticed."""
    settings = model.config.to_dict()
    for name in ("_name_or_path", "transformers_version"):
        settings.pop(name, None)
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for name, weights in sorted(model.state_dict().items()):
        if not name.startswith(_UNUSED_PARTS):
            digest.update(weights.contiguous().numpy().data)
    return digest.hexdigest()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the libraries' bars, their retries, and reports on unused parts of a model."""
    bars: Any = transformers.utils.logging
    had_bars = bars.is_progress_bar_enabled()
    levels = {name: logging.getLogger(name).level for name in ("transformers", "huggingface_hub")}
    bars.disable_progress_bar()
    for name in levels:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
        if had_bars:
            bars.enable_progress_bar()


def _first_line(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"{line[:300].rstrip('.')}."
