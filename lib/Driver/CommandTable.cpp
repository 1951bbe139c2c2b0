#include "CommandTable.h"

#include "kerf/Support/Formatting.h"

namespace kerf::driver {

bool Command::takes(const Option &option) const {
  if (option.has(Option::Decodes) && execute == generateCommand)
    return true;
  switch (option.scope) {
  case Option::General:
    return takesModel();
  case Option::Training:
    return canTrain();
  case Option::Profiling:
    // `profile` has -o in the place of --profile.
    return watches() && !(execute == profileCommand && option.is("--profile"));
  case Option::OneTraining:
    if (execute == trainCommand)
      return true;
    [[fallthrough]];
  case Option::OneRun:
  case Option::OneForward:
    return llvm::is_contained(required, option.flag) || llvm::is_contained(optional, option.flag) ||
           (takesModel() && (option.is("--backend-plugin") || option.is("--dialect-plugin")));
  }
  llvm_unreachable("every scope is handled");
}

CommandSyntax Command::syntax(Options &options) const {
  OptionTable files, general, training;
  for (const Option &option : optionRows(options))
    if (takes(option))
      (option.scope == Option::General    ? general
       : option.scope == Option::Training ? training
                                          : files)
          .push_back(option);
  return {.name = quote("kerf " + name.str()),
          .usage = ("usage: kerf " + name + " " + usage).str(),
          .options = joinTables({files, general, training}),
          .operand = takesModel() ? "model" : "checkpoint"};
}

static ArrayRef<Command> commands() {
  static const Command all[] = {
      {"import",
       "MODEL [-o FILE.mlir]",
       "Print the model in the kerf dialect",
       "The weights stay in their file. Each op's location is its module path. Of the options that "
       "all commands share, only --batch-size and --seq-len change what is printed.",
       {},
       {"-o", "--inputs", "--config"},
       importCommand},
      {"plan",
       "MODEL [options] [--train | --decode] [--json] [--html FILE] [--auto --devices N [-o FILE]]",
       "Show layouts, each collective with its cause, memory, and an estimate of the time",
       "Compiles the model and runs nothing, so it needs no weights and the mesh may be of any "
       "size. With --auto it prints the best five plans, and -o writes the winner as a config.",
       {},
       {"--train", "--decode", "--prefill-chunk", "--temperature", "--top-k", "--top-p", "--inputs",
        "--json", "--html", "-o", "--config"},
       planCommand},
      {"layout-map",
       "MODEL --mesh AXES [options] [--roles AXIS=ROLE,...] [-o FILE]",
       "Print the solver's plan as a layout map to edit",
       "Axes may have your own names, such as batch=2,model=4. The map is checked: with the same "
       "options, --layout-map FILE gives the same layouts, collectives and bytes. It needs no "
       "weights.",
       {},
       {"--roles", "--train", "--inputs", "-o", "--config"},
       layoutMapCommand},
      {"compile",
       "MODEL [options] [--train | --decode] -o DIR",
       "Write a CUDA and NCCL project",
       "DIR builds with CMake, the CUDA toolkit and NCCL, and gives one executable that takes "
       "--weights, --inputs and --outputs, or with --train the files and the optimizer options of "
       "'kerf train'. Compiling needs no weights and no CUDA. With --inputs, the program takes "
       "files like that one: of its sizes, and with its mask, positions and token types.",
       {"-o"},
       {"--train", "--decode", "--prefill-chunk", "--temperature", "--top-k", "--top-p", "--inputs",
        "--with-formats", "--config"},
       compileCommand},
      {"run",
       "MODEL [options] --inputs FILE --outputs FILE [--report FILE]",
       "Compile the model and run one forward pass",
       "Each rank reads only its share of the weights. The outputs are written whole, or not at "
       "all.",
       {"--outputs"},
       {"--inputs", "--weights", "--allow-model-change", "--report", "--repeat", "--config"},
       runCommand},
      {"train",
       "MODEL [options] --data FILE --steps N [--save DIR] [--resume DIR]",
       "Compile a training step and run it",
       "The loss is the first output if that is one number, and otherwise its mean cross-entropy "
       "over the labels other than -100. A "
       "model without weights starts from --seed.",
       {"--data", "--steps"},
       {"--weights", "--report", "--config"},
       trainCommand},
      {"generate",
       "MODEL [options] --inputs FILE --outputs FILE --max-new-tokens N",
       "Continue prompts, with a cache of keys and values",
       "The inputs are 'input_ids', and 'attention_mask' if they are padded. The output is the new "
       "'tokens'. Each is the likeliest, unless --temperature, --top-k or --top-p is given.",
       {"--max-new-tokens"},
       {"--inputs", "--outputs", "--weights", "--allow-model-change", "--report", "--config"},
       generateCommand},
      {"export",
       "CHECKPOINT -o PATH [--trained-only]",
       "Write a checkpoint's weights for other tools",
       "PATH becomes one safetensors file, with the parameters and the persistent buffers in the "
       "model's types. If it is an empty folder or ends in '/', it becomes a directory for "
       "transformers' from_pretrained, with the tokenizer and the generation config. A checkpoint "
       "of version 1 or 2 needs --model for the buffers, the types and the ties, and --weights too "
       "if its run was given any. For a later one, --weights says where its frozen weights are "
       "now. With --trained-only, a PATH that is named adapter_model.safetensors, or is a folder "
       "with an adapter_config.json, gets peft's names.",
       {"-o"},
       {"--trained-only", "--model-config", "--model", "--weights", "--allow-model-change",
        "--backend-plugin"},
       exportCommand},
      {"check",
       "MODEL [options] [--train]",
       "Compare the mesh with one CPU rank",
       "Runs both on the same inputs, which are random unless --inputs is given. A model without "
       "weights gets random ones. If an output differs by more than rounding, the error names the "
       "first op that differs. With --train, the loss and every gradient of one step are compared.",
       {},
       {"--train", "--inputs", "--weights", "--allow-model-change", "--config"},
       checkCommand},
      {"profile",
       "MODEL [options] [--train] -o DIR",
       "Time each kernel and collective of a few steps",
       "The inputs are random unless --inputs is given. DIR gets trace.json and memory.json, which "
       "Perfetto opens, and summaries that set the plan's estimates beside the measurements.",
       {"-o"},
       {"--train", "--inputs", "--weights", "--allow-model-change", "--config"},
       profileCommand},
  };
  return all;
}

std::string help(const Command &command) {
  Options unused;
  const CommandSyntax syntax = command.syntax(unused);
  return syntax.usage + "\n\n" + wrapHelp((command.summary + ". " + command.details).str(), 0) +
         "\nOptions:\n" + formatHelp(syntax.options);
}

std::string help() {
  std::string text = "kerf turns a model written for one device into a checked program for many.\n";
  for (const Command &command : commands())
    text += ("\n  kerf " + command.name + " " + command.usage + "\n      " + command.summary).str();
  text += "\n\nMODEL is a .pt2 archive from torch.export.save, an .onnx or .mlir file, or a "
          "Hugging Face\n"
          "directory or config.json.\n\nOptions:\n";
  Options unused;
  OptionTable shared = optionRows(unused);
  std::erase_if(shared, [](const Option &option) {
    return option.scope != Option::General && !option.is("--config");
  });
  return text + formatHelp(shared) +
         "\n'kerf COMMAND --help' says more, and 'kerf --version' prints the version.\n"
         "Exit status: 0 done; 1 the input or the run is at fault; 2 wrong usage.\n";
}

Result<const Command *> findCommand(StringRef name) {
  std::vector<std::string> names;
  for (const Command &command : commands()) {
    if (command.name == name)
      return &command;
    names.push_back(command.name.str());
  }
  return Error{"unknown command " + quote(name), suggestName(name, names, "commands")};
}

} // namespace kerf::driver
