"""Many tests show a pretrained network the same pixels. It runs on them once in a whole run.

All of photograft's own code still runs, and so does every network in a process that a test starts.
"""

import os
from functools import partial

import diskcache
import numpy as np
import onnxruntime
import xxhash

_LARGE = 10e6
"""In bytes. A smaller network is as quick to run as to look up."""
REMEMBERS = True
"""A test of the networks themselves may turn this off."""


def remembering(folder):
    """A stand-in for `onnxruntime.InferenceSession`, which keeps outputs in a shared folder."""
    real = onnxruntime.InferenceSession
    outputs = diskcache.Cache(
        folder, size_limit=2**29, eviction_policy="least-recently-used", sqlite_synchronous=0
    )

    def run_once(run, network, names, feed):
        if not REMEMBERS:
            return run(names, feed)
        key = xxhash.xxh3_128(network + repr(names).encode())
        for name, array in sorted(feed.items()):
            key.update(f"{name} {array.shape} {array.dtype}".encode())
            key.update(np.ascontiguousarray(array).tobytes())
        if (found := outputs.get(key.hexdigest())) is None:
            found = outputs[key.hexdigest()] = run(names, feed)
        return found

    def open_session(model, options=None, **others):
        # Parallel tests already fill the cores, so a network's threads would wait for each other.
        if options and "PYTEST_XDIST_WORKER" in os.environ:
            options.intra_op_num_threads = 1
        session = real(model, options, **others)
        if len(model) > _LARGE:
            vars(session)["run"] = partial(run_once, session.run, xxhash.xxh3_128_digest(model))
        return session

    return open_session
