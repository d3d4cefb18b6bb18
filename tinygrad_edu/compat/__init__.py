"""TensorFlow's spellings, so that a course notebook runs unchanged on this engine.

    from tinygrad_edu import compat
    compat.install()    # from here on, `import tensorflow as tf` gives ours

`docs/tensorflow.md` lists what is covered.
"""

from tinygrad_edu.compat.namespace import install, tf

__all__ = ["install", "tf"]
