import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import constants

from crowdval.model.encoders.frozen import load_encoder
from tests.model.encoders.tiny import POSITIONS, short_texts


@pytest.fixture
def refusal(cli, tmp_path):
    short_texts().to_csv(tmp_path / "texts.csv", index=False)

    def run(*options):
        output = tmp_path / "out"
        result = cli("evaluate", tmp_path / "texts.csv", "-o", output, *options, fails=True)
        assert not output.exists()
        return result.stderr.splitlines()[-1]

    return run


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "encoder")


def change_settings(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


def test_wrong_options_are_refused(refusal, tiny):
    assert "needs an encoder" in refusal("--methods", "all,encoder-gru")
    assert "from 8 to 4,096" in refusal("--max-tokens", 0)
    assert f"at most {POSITIONS} tokens" in refusal("--encoder", tiny, "--max-tokens", 500)
    assert "is not a folder" in refusal("--encoder", tiny / "config.json")
    assert "neither a folder nor a model" in refusal("--encoder", tiny / "typo")


def test_a_missing_extra_is_named(refusal, tiny, monkeypatch):
    monkeypatch.delitem(sys.modules, "crowdval.model.encoders.frozen")
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert 'pip install "crowdval[encoders]"' in refusal("--encoder", tiny)


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("config.json", "no config.json"),
        ("*.safetensors", "no file named"),
        ("tok*", "no tokenizer"),
    ],
)
def test_an_incomplete_folder_is_refused(refusal, folder, lost, message):
    for path in folder.glob(lost):
        path.unlink()
    assert message in refusal("--encoder", folder)


def test_missing_or_damaged_weights_are_not_made_up(refusal, folder):
    change_settings(folder, num_hidden_layers=2)
    assert "lacks some of its weights" in refusal("--encoder", folder)
    (folder / "model.safetensors").write_bytes(b"version https://git-lfs")
    assert "could not be loaded" in refusal("--encoder", folder)


def test_a_models_own_code_is_not_run(refusal, folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')", encoding="utf-8")
    classes = {"AutoConfig": "own.Settings", "AutoModel": "own.Model"}
    change_settings(folder, model_type="own", auto_map=classes)
    assert "code of its own" in refusal("--encoder", folder)
    assert not (folder / "ran").exists()


def test_a_name_is_refused_without_a_network(refusal, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "could not be downloaded" in refusal("--encoder", "nobody/nothing")


@pytest.mark.parametrize(
    ("code", "message"), [("RepoNotFound", "nor a model on Hugging Face"), ("GatedRepo", "gated")]
)
def test_what_the_hub_withholds_is_explained(refusal, monkeypatch, code, message):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(401)
            self.send_header("X-Error-Code", code)
            self.end_headers()

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        url = f"http://127.0.0.1:{hub.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        try:
            assert message in refusal("--encoder", "nobody/nothing")
        finally:
            hub.shutdown()


@pytest.mark.parametrize("kind", ["T5", "GPT2"])
def test_other_kinds_of_model_serve(folder, kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = getattr(transformers, f"{kind}Config")(vocab_size=100, **sizes)
    transformers.AutoModel.from_config(settings).save_pretrained(folder)
    encoder = load_encoder(folder, 16, torch.device("cpu"))
    short, long = encoder.tokenize(["gun tax", "the people of this country"], 16)
    together, alone = encoder.encode([short, long])[0], encoder.encode([short])[0]
    assert together.shape == (4, 16)
    np.testing.assert_allclose(together, alone, atol=5e-3)
