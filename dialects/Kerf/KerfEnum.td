#ifndef KERF_ENUM_TD
#define KERF_ENUM_TD

include "mlir/IR/EnumAttr.td"

// "in_place" as "inPlace", and as "InPlace".
class Kerf_CamelCase<string words> {
  defvar letters = "abcdefghijklmnopqrstuvwxyz";
  string lower = !foldl(words, !foreach(i, !range(26), !substr(letters, i, 1)), text, letter,
                        !subst("_" # letter, !toupper(letter), text));
  string upper = !toupper(!substr(lower, 0, 1)) # !substr(lower, 1);
}

// An enum whose C++ names are its keywords, capitalised.
class Kerf_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
        I32EnumAttrCase<Kerf_CamelCase<cases[i]>.upper, i, cases[i]>)> {
  let cppNamespace = "::kerf";
}

#endif // KERF_ENUM_TD
