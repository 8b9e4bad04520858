"""Classes from their names alone: SigLIP puts a picture close to a caption that describes it."""

import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace
from classifier.models import litert
from classifier.models.pretrained.bases import hub
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SIGLIP, VOCABULARY
from classifier.models.pretrained.head import Head

LIMITS = (
    "Names alone work well for everyday things, and little better than guessing for special "
    "ones, such as leaf diseases or faulty parts. English works best."
)
_CAPTION = "a photo of a {}"
_TOKENS, _END = 64, 1
_LOGITS_PER_COSINE = 117.3  # SigLIP learnt this factor.
_WITHOUT_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation) | dict.fromkeys("_-/", " "))


def head_for(workspace: Workspace, names: Sequence[str]) -> Head:
    """From SigLIP's features to a logit for each name. The base must be ready."""
    fetch_vocabulary(workspace)
    # While this lives, every name shares one copy.
    _tower = litert.load(BaseFiles(workspace, SIGLIP).text_tower)
    columns = [embedding(workspace.host, _CAPTION.format(name)) for name in names]
    return Head([_LOGITS_PER_COSINE * np.column_stack(columns), np.zeros(len(names), np.float32)])


def fetch_vocabulary(workspace: Workspace, progress: Progress = no_progress) -> None:
    files = BaseFiles(workspace, SIGLIP)
    with files.lock():
        if not VOCABULARY.is_at(files.vocabulary):
            VOCABULARY.download(files.vocabulary, progress)


@lru_cache(maxsize=1000)
def embedding(workspace: Workspace, caption: str) -> Floats:
    """Of length 1."""
    from sentencepiece import SentencePieceProcessor

    files = BaseFiles(workspace, SIGLIP)
    tokeniser = SentencePieceProcessor(model_proto=files.vocabulary.read_bytes())
    tokens = tokeniser.encode(caption.lower().translate(_WITHOUT_PUNCTUATION))[: _TOKENS - 1]
    tokens += [_END] * (_TOKENS - len(tokens))
    words = hub.Tensors(files.weights).rows("text_model.embeddings.token_embedding.weight", tokens)
    [found] = litert.load(files.text_tower).run(words)
    return np.asarray(found / np.linalg.norm(found))
