from tinygrad_edu.autograd import *
from tinygrad_edu.errors import MistakeWarning
from tinygrad_edu.random import set_seed
