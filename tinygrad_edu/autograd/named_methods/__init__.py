"""The methods of a tensor that are called by name, such as `t.sum()`. Most only pick an op."""

from tinygrad_edu.autograd.array_methods import Result
from tinygrad_edu.autograd.named_methods.elementwise import Elementwise
from tinygrad_edu.autograd.named_methods.queries import Queries
from tinygrad_edu.autograd.named_methods.rearranging import Rearranging
from tinygrad_edu.autograd.named_methods.totals import Totals


class NamedMethods(Elementwise[Result], Totals[Result], Rearranging[Result], Queries[Result]):
    """All four families, on top of the operators."""

    __slots__ = ()
