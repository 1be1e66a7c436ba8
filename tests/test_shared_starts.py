"""Openings that start alike are read together, and the model writes what it would for each alone."""

import pytest
import torch
from helpers import tiny_model

from storeroom.models.generation import Writer


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_a_system_prompt_is_read_once_for_each_language_and_length(kind):
    model, read = tiny_model(kind, initializer_range=0.5), []
    prompts = tuple(range(5, 35)), tuple(range(40, 70))
    asked = [(*prompt, *[70 + n] * length) for prompt in prompts for n in range(5) for length in (1, 3)]
    openings = [*asked, (9,)]
    writer = Writer(model.network, model.tokenizer, model.cache_name, 0)
    with model.network.get_input_embeddings().register_forward_pre_hook(lambda _, own: read.append(own[0])):
        written = writer.write(openings, 0, 6)
    assert [tuple(ids.shape) for ids in read[:2]] == [(5, 30), (21, 3)]
    for opening, (text,) in zip(openings, written, strict=True):
        alone = model.network.generate(torch.tensor([opening]), max_new_tokens=6, do_sample=False)[0]
        whole = model.tokenizer.decode(alone, skip_special_tokens=True)
        assert whole == model.tokenizer.decode(opening) + text
