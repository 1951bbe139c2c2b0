// The attributes that a dialect puts on other ops. One `Kerf_Discardable` gives an attribute its
// entry in `discardableAttrs`, its name in `kerf::attr`, the check of its place and its type, and
// its row in the reference.

#ifndef KERF_DISCARDABLE_ATTRS_TD
#define KERF_DISCARDABLE_ATTRS_TD

include "Kerf/KerfEnum.td"
include "mlir/IR/DialectBase.td"

// A case of `kerf::AttributePlace`.
class Kerf_Place<string case> {
  string cppCase = "::kerf::AttributePlace::" # case;
  string word = !tolower(case);
}
def Kerf_OnModule : Kerf_Place<"Module">;
def Kerf_OnFunction : Kerf_Place<"Function">;
def Kerf_OnArgument : Kerf_Place<"Argument">;
def Kerf_OnResult : Kerf_Place<"Result">;
def Kerf_OnOp : Kerf_Place<"Op">;

// `test` is a C++ condition on `::mlir::Attribute value`.
class Kerf_Holds<string type, string summary, string test = "::llvm::isa<" # type # ">(value)"> {
  string cppType = type;
  string words = summary;
  string cppTest = test;
}
// Only its presence is read, so `= true` does as well.
def Kerf_HoldsFlag : Kerf_Holds<"::mlir::UnitAttr", "a flag", "bool(value)">;
def Kerf_HoldsString : Kerf_Holds<"::mlir::StringAttr", "a string">;
def Kerf_HoldsInteger : Kerf_Holds<"::mlir::IntegerAttr", "an integer">;
def Kerf_HoldsDictionary : Kerf_Holds<"::mlir::DictionaryAttr", "a dictionary">;
def Kerf_HoldsStrings
    : Kerf_Holds<"::mlir::ArrayAttr", "an array of strings", "::kerf::isArrayOfStrings(value)">;

class Kerf_Discardable<string word, Kerf_Holds kind, list<Kerf_Place> on, string text> {
  string mnemonic = word;
  Kerf_Holds holds = kind;
  list<Kerf_Place> places = on;
  string meaning = text;
}

// The description is `introduction`, a table of `attributes`, and `remarks`. mlir-tblgen writes only
// inside the dialect's class, so the two lists that belong outside it are macros.
class Kerf_DialectWith<string prefix, list<Kerf_Discardable> attributes> : Dialect {
  string introduction = "";
  string remarks = "";

  let name = prefix;
  let hasOperationAttrVerify = 1;
  let discardableAttrs = !dag(ins, !foreach(a, attributes, a.holds.cppType),
                              !foreach(a, attributes, a.mnemonic));
  let description = introduction # "\n    | Attribute | On | Holds | Meaning |\n    |---|---|---|---|\n" #
      !interleave(!foreach(a, attributes,
          "    | `" # prefix # "." # a.mnemonic # "` | " #
          !interleave(!foreach(place, a.places, place.word), ", ") # " | " # a.holds.words # " | " #
          a.meaning # " |"), "\n") # "\n" # remarks;

  defvar macro = "\n#define KERF_" # !toupper(prefix) # "_ATTRIBUTE_";
  let extraClassDeclaration =
      macro # "NAMES " # !interleave(!foreach(a, attributes,
          "constexpr ::llvm::StringLiteral " # Kerf_CamelCase<a.mnemonic>.lower # " = \"" # prefix #
          "." # a.mnemonic # "\";"), " ") #
      macro # "TABLE " # !interleave(!foreach(a, attributes,
          "{::kerf::attr::" # Kerf_CamelCase<a.mnemonic>.lower # ", {" #
          !interleave(!foreach(place, a.places, place.cppCase), ", ") # "}, \"" # a.holds.words #
          "\", [](::mlir::Attribute value) { return " # a.holds.cppTest # "; }}"), ", ") # "\n";
}

#endif // KERF_DISCARDABLE_ATTRS_TD
