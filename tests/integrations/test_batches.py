"""Real networks train from the batches. Each runs in a process of its own, as the frameworks are heavy."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

DATA = """
import numpy as np
random = np.random.default_rng(0)
y = (np.arange(2000) < 100).astype("float32")
X = (random.normal(size=(2000, 4)) + y[:, None]).astype("float32")
"""
TORCH = """
import torch
from resample_fast.minibatch import BalancedBatchSampler
torch.manual_seed(0)
rows = torch.utils.data.TensorDataset(torch.from_numpy(X), torch.from_numpy(y))
loader = torch.utils.data.DataLoader(rows, batch_sampler=BalancedBatchSampler(y, 32, 0))
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for _ in range(3):
    for features, labels in loader:
        assert labels.sum() == 16
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model(features)[:, 0], labels).backward()
        optimizer.step()
print((model(torch.from_numpy(X[:100])) > 0).float().mean().item())
"""
KERAS = """
import keras
from resample_fast.keras import BalancedBatchGenerator, balanced_batch_generator
keras.utils.set_random_seed(0)
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, activation="sigmoid")])
model.compile(keras.optimizers.SGD(0.3), "binary_crossentropy")
batches = BalancedBatchGenerator(X, y, sample_weight=np.ones(2000), batch_size=20, random_state=0)
first = set(batches.indices_)
model.fit(batches, epochs=5, verbose=0)
assert set(batches.indices_) != first
generator, steps = balanced_batch_generator(X, y, random_state=0)
model.fit(generator, steps_per_epoch=steps, epochs=2, verbose=0, shuffle=False)
print((model.predict(X[:100], verbose=0) > 0.5).mean())
"""


@pytest.mark.parametrize(("library", "script"), [("torch", TORCH), ("keras", KERAS)], ids=["torch", "keras"])
def test_the_network_finds_the_minority(library, script, tmp_path, monkeypatch):
    if not (find_spec(library) and find_spec("torch")):
        pytest.skip(f"{library} is not installed")
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", DATA + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) > 0.7
