"""Each op's gradient rule against central differences, on one rank and on a mesh with padding."""

from training import Model, distance, flat, noise

TYPES = """
!t = tensor<4x6xF>
!flags = tensor<4x6xi1>
!rows = tensor<4xF>
!heads = tensor<2x2x6xF>
!keys = tensor<4x6xF>
"""
ATTENTION = """
%q = kerf.reshape %a : (!t) -> !heads
%v = kerf.elementwise sin %b : !t
%o = kerf.attention "gsd,td,te{} : (!heads, !keys, !keys{}) -> !heads
%y = kerf.reshape %o : (!heads) -> !t"""
SQUARE = '%m = kerf.einsum "sd,td->st" %a, %b : (!t, !t) -> tensor<4x4xF>\n'
TWO_ROWS = "%bias = kerf.slice %m dim 0 from 1 : (tensor<4x4xF>) -> tensor<2x4xF>"

UNARY = "neg abs exp expm1 log log1p sqrt rsqrt tanh sigmoid erf sin cos".split()
CASES = {name: f"%y = kerf.elementwise {name} %a : !t" for name in UNARY}
for name in "add sub mul div rem pow max min".split():
    CASES[name] = f"%y = kerf.elementwise {name} %a, %b : !t"
for name, number in (("pow", 2.0), ("pow", 3.0), ("pow", -1.5), ("max", 1.0), ("min", 1.0)):
    CASES[f"{name} {number}"] = f"""%c = kerf.splat {number} : !t
        %y = kerf.elementwise {name} %a, %c : !t"""
for name in ("floor", "ceil", "round"):
    CASES[name] = f"""%f = kerf.elementwise {name} %a : !t
        %y = kerf.elementwise mul %f, %a : !t"""
for name in ("sum", "max"):
    CASES[f"reduce {name}"] = f"""%r = kerf.reduce {name} %a dims [1] : (!t) -> !rows
        %s = kerf.broadcast %r dims [0] : (!rows) -> !t
        %y = kerf.elementwise mul %s, %b : !t"""
for name in "replace add mul max".split():
    CASES[f"scatter {name}"] = f"""%y = kerf.scatter {name} "sd,s->vd" %a[%i] into %b
        : (!t, tensor<4xi64>, !t) -> !t"""
CASES |= {
    "select": """%p = kerf.elementwise lt %a, %b : (!t, !t) -> !flags
        %y = kerf.elementwise select %p, %a, %b : (!flags, !t, !t) -> !t""",
    "einsum": SQUARE + '%y = kerf.einsum "st,td->sd" %m, %a : (tensor<4x4xF>, !t) -> !t',
    "scan": "%y = kerf.scan %a dim 1 : !t",
    "transpose and reshape": """%u = kerf.transpose %a order [1, 0] : (!t) -> tensor<6x4xF>
        %y = kerf.reshape %u : (tensor<6x4xF>) -> !t""",
    "slice and concat": """%l = kerf.slice %a dim 1 from 1 step 3 : (!t) -> tensor<4x2xF>
        %r = kerf.slice %b dim 1 from 1 : (!t) -> tensor<4x4xF>
        %y = kerf.concat %r, %l dim 1 : (tensor<4x4xF>, tensor<4x2xF>) -> !t""",
    "gather of rows": '%y = kerf.gather "vd,s->sd" %a[%i] : (!t, tensor<4xi64>) -> !t',
    "gather in rows": """%p = kerf.gather "sv,s->s" %a[%i] : (!t, tensor<4xi64>) -> !rows
        %s = kerf.broadcast %p dims [0] : (!rows) -> !t
        %y = kerf.elementwise mul %s, %b : !t""",
    "gather by two": """%p = kerf.gather "uv,s,s->s" %a[%i, %i]
            : (!t, tensor<4xi64>, tensor<4xi64>) -> !rows
        %s = kerf.broadcast %p dims [0] : (!rows) -> !t
        %y = kerf.elementwise mul %s, %b : !t""",
    "fold": """%w = kerf.reshape %a : (!t) -> tensor<4x2x3xF>
        %y = kerf.fold %w dim 1 stride 2 dilation 2 pad 1 : (tensor<4x2x3xF>) -> !t""",
    "sort": """%o = kerf.argsort %a dim 1 : (!t) -> tensor<4x6xi64>
        %y = kerf.gather "sv,sk->sk" %a[%o] : (!t, tensor<4x6xi64>) -> !t""",
    "scatter_add": '%y = kerf.scatter_add "sd,s->vd" %a[%i] : (!t, tensor<4xi64>) -> !t',
    "softmax": "%y = kerf.softmax %a dims [0] : !t",
    "rms norm": "%y = kerf.norm %a dims [1] eps 1.0e-2 : !t",
    "layer norm": "%y = kerf.norm centered %a dims [0] eps 1.0e-2 : !t",
    "fence": "%y = kerf.fence %a : !t",
    "remat": "%y = kerf.remat %a block 0 : !t",
    "attention with a trained mask": SQUARE
    + TWO_ROWS
    + ATTENTION.format(',st->gse" %q, %b, %v mask %bias scale 0.5', ", tensor<2x4xF>"),
}
# Only these types reach the targets' own attention.
IN_F32 = {
    f"attention {mask}": ATTENTION.format(f'->gse" %q, %b, %v scale 0.7 {mask}', "")
    for mask in ("", "causal", "causal window 2")
}
IN_F32["cast"] = """%w = kerf.elementwise cast %a : (!t) -> tensor<4x6xf64>
    %e = kerf.elementwise exp %w : tensor<4x6xf64>
    %y = kerf.elementwise cast %e : (tensor<4x6xf64>) -> !t"""


def moved(given, direction, length):
    def add(x, d):
        return (
            [add(*pair) for pair in zip(x, d, strict=True)]
            if isinstance(x, list)
            else x + length * d
        )

    return given | {name: add(given[name], along) for name, along in direction.items()}


def check(name, body, element, length, tolerance):
    text = f"""{TYPES}
    func.func @main(%i: tensor<4xi64> {{kerf.input = "i"}}, %a: !t {{kerf.param = "a"}},
                    %b: !t {{kerf.param = "b"}}) -> !t {{
      {body}
      return %y : !t
    }}""".replace("xF>", f"x{element}>")
    given = {"i": [3, 0, 3, 1], "labels": [0, 5, 2, 2], "b": noise([4, 6], 2, 0.3, 1.7)}
    given["a"] = noise([4, 6], 1, -1.7 if name == "abs" else 0.3, 1.7)
    model = Model(text, given)

    _, gradients = model.step()
    direction = {weight: noise([4, 6], weight) for weight in "ab"}
    slope = sum(
        g * d for w in gradients for g, d in zip(gradients[w], flat(direction[w]), strict=True)
    )
    ahead, behind = (model.loss(moved(given, direction, h)) for h in (length, -length))
    measured = (ahead - behind) / (2 * length)
    assert abs(measured) > 1e-4, f"{name}: this direction tests nothing"
    assert abs(slope - measured) <= tolerance * abs(measured), f"{name}: {slope}, not {measured}"

    _, split = model.step("--mesh", "x=3,y=4", layouts={"a": ["x", "y"], "b": [None, "x"]})
    for weight, expected in gradients.items():
        assert distance(split[weight], expected) < 1e-5, f"{name}: {weight} differs on the mesh"


for name, body in CASES.items():
    check(name, body, "f64", 1e-6, 1e-5)
for name, body in IN_F32.items():
    check(name, body, "f32", 1e-2, 2e-3)
