"""Trains a model that kerf compiled on PyTorch's own tensors, through ctypes.

kerf reads each batch where PyTorch made it. README.md has the commands.
"""

import ctypes as c
import sys

import torch

DTYPES = {torch.int64: b"I64", torch.float32: b"F32"}
BATCH, LENGTH, VOCABULARY = 8, 16, 101  # Those of test/Models/gpt2.


class Error(c.Structure):
    _fields_ = (("message", c.c_char_p), ("remedy", c.c_char_p))


class Buffer(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("bytes", c.c_size_t),
        ("dtype", c.c_char_p),
        ("is_on_device", c.c_int32),
    )


library, model, instance = c.CDLL(sys.argv[1]), sys.argv[2].encode(), c.c_void_p()


def call(name: str, *arguments: object) -> None:
    function = library[f"kerfInstance{name}"]
    function.restype = c.POINTER(Error)
    if error := function(*arguments):
        raise RuntimeError(f"{error[0].message.decode()}\n{error[0].remedy.decode()}")


def bind(name: bytes, tensor: torch.Tensor) -> None:
    """The tensor must stay alive for as long as it is bound."""
    if not tensor.is_contiguous():
        raise ValueError(f"{name.decode()} must be contiguous")
    buffer = Buffer(tensor.data_ptr(), tensor.nbytes, DTYPES[tensor.dtype], tensor.is_cuda)
    call("Bind", instance, name, c.byref(buffer))


if hasattr(library, "kerfProgram"):  # The library of an emitted project.
    device = "cuda"
    library.kerfProgram.restype = c.c_void_p
    call("Create", c.c_void_p(library.kerfProgram()), None, c.byref(instance))
    call("SetStream", instance, c.c_void_p(torch.cuda.current_stream().cuda_stream))
else:
    device = "cpu"
    flags = (c.c_char_p * 3)(b"--train", b"--mesh=dp=2", None)
    call("Compile", model, b"cpu", flags, None, c.byref(instance))

call("Set", instance, b"lr", b"0.01")
call("Load", instance, model)
torch.manual_seed(0)
loss = torch.zeros((), device=device)
bind(b"loss", loss)
for step in range(1, 61):
    # The model learns to count.
    starts = torch.randint(VOCABULARY, (BATCH, 1), device=device)
    tokens = (starts + torch.arange(LENGTH, device=device)) % VOCABULARY
    labels = (tokens + 1) % VOCABULARY
    bind(b"input_ids", tokens)
    bind(b"labels", labels)
    call("Run", instance, None)
    if step % 10 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
library.kerfInstanceDestroy(instance)
