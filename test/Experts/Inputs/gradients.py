"""The library calls of f32 against the decompositions of f64, and those against differences."""

from training import Model, distance, flat, noise

SHAPES = {"x": [6, 4], "shares": [6, 1], "gate": [3, 5, 4], "up": [3, 5, 4], "down": [3, 4, 5]}
SHAPES |= {"sinks": [3]}
TYPES = {name: f"tensor<{'x'.join(map(str, shape))}xF>" for name, shape in SHAPES.items()}


def experts(activation, *layers):
    return f"""%y = kerf.experts {activation} %x[%chosen] * %shares with %{", %".join(layers)}
        : (!x, tensor<6x1xi64>, !shares, !{", !".join(layers)}) -> !x"""


def attention(options):
    return f"""%q = kerf.broadcast %x dims [1, 2] : (!x) -> tensor<3x6x4xF>
    %o = kerf.attention "hsd,htd,hte,h->hse" %q, %gate, %up scale 0.9 causal {options}
        : (tensor<3x6x4xF>, !gate, !up, !sinks) -> tensor<3x6x4xF>
    %y = kerf.reduce sum %o dims [0] : (tensor<3x6x4xF>) -> !x"""


def train(body, element, given, *options):
    aliases = "".join(f"!{name} = {text}\n" for name, text in TYPES.items())
    weights = ", ".join(f'%{name}: !{name} {{kerf.param = "{name}"}}' for name in SHAPES)
    text = f"""{aliases}
    func.func @main(%chosen: tensor<6x1xi64> {{kerf.input = "chosen"}}, {weights}) -> !x {{
      {body}
      return %y : !x
    }}"""
    model = Model(text.replace("xF>", f"x{element}>"), given)
    return model, model.step(*options)[1]


def moved(nested, along, length):
    if isinstance(nested, list):
        return [moved(*pair, length) for pair in zip(nested, along, strict=True)]
    return nested + length * along


def check(body, *options):
    # Five tokens crowd one expert, which takes further rounds on a mesh.
    given = {"chosen": [[2], [2], [0], [2], [2], [2]], "labels": [0, 3, 2, 2, 1, 0]}
    given |= {name: noise(shape, name) for name, shape in SHAPES.items()}
    model, exact = train(body, "f64", given)
    for name, gradient in train(body, "f32", given, *options)[1].items():
        assert distance(gradient, exact[name]) < 1e-5, f"{name} differs in {body}"
    if "dropout" in body:
        return
    along = {name: noise(SHAPES[name], name * 2) for name in exact}
    slope = sum(g * d for n in exact for g, d in zip(exact[n], flat(along[n]), strict=True))
    ahead, behind = (
        model.loss(given | {name: moved(given[name], along[name], length) for name in exact})
        for length in (1e-6, -1e-6)
    )
    assert abs(slope) > 1e-4, f"this direction tests nothing in {body}"
    assert abs((ahead - behind) / 2e-6 / slope - 1) < 1e-5, f"wrong slope in {body}"


check(experts("gelu", "gate", "up", "down"), "--mesh", "ep=3")
check(experts("gelu_tanh", "gate", "down"), "--mesh", "ep=2,tp=2")
check(experts("relu", "gate", "up", "down"))
check(experts("relu_squared", "gate", "down"))
check(attention("sinks %sinks {kerf.soft_cap = 0.7}"))
check(attention("dropout 0.4 sinks %sinks"))
