#ifndef KERF_PASSES_TD
#define KERF_PASSES_TD

include "mlir/Pass/PassBase.td"

class Kerf_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kerf::KerfDialect", "::kerf::dist::DistDialect"];
}

def UpgradePass : Kerf_Pass<"kerf-upgrade"> {
  let summary = "Bring IR of an older version, at any stage, to the current one";
  let description = "The passes that read a model's ops do this for themselves.";
}

def AttachConstraintsPass : Kerf_Pass<"kerf-attach-constraints"> {
  let summary = "Make the other readers of a value read its unused constraint";
}

def DropTrainingOpsPass : Kerf_Pass<"kerf-drop-training-ops"> {
  let summary = "Remove dropout and stopped gradients from a model that is only run forwards";
}

def NumberDropoutsPass : Kerf_Pass<"kerf-number-dropouts"> {
  let summary = "Give each dropout a random stream of its own";
  let description = "Otherwise two dropouts of one value would be merged, and share a mask.";
}

def CsePass : Kerf_Pass<"kerf-cse"> {
  let summary = "Eliminate common subexpressions, whatever their scopes";
  let description = [{
    Upstream's `cse` keeps two ops apart if their `kerf.scope` differs. This merges them. The op that
    stays keeps its scope, or takes the other's if it has none.
  }];
}

def InferScopesPass : Kerf_Pass<"kerf-infer-scopes"> {
  let summary = "Find the layers of a model that has no module paths";
  let description = [{
    An op that reads `layers.3.mlp.up.weight` gets the scope `layers.3.mlp.up`. If the weights' names
    show no repeated modules, the layers are the repeats in the sequence of ops that read weights,
    and are named `blocks.0`, `blocks.1` and so on. The pass leaves a model alone if its own scopes
    tell the layers apart, or if fewer than four reads of weights are in repeated layers.
  }];
}

def MarkTiesPass : Kerf_Pass<"kerf-mark-ties"> {
  let summary = "Make one value of the parameters that are the same stored bytes";
  let description = [{
    Parameters with equal `kerf.storage` and type become the first of them, which lists the others
    in `kerf.aliases`. Equal shapes or equal contents are not a tie.
  }];
}

def SimplifyPass : Kerf_Pass<"kerf-simplify"> {
  let summary = "Fold transposes and broadcasts into the ops that use them";
  let description = [{
    Einsums and attention absorb transposes and broadcasts into their letters, so query heads share
    a key head with no copy. Elementwise ops move ahead of broadcasts. Dead ops go.
  }];
}

def SimplifyMasksPass : Kerf_Pass<"kerf-simplify-masks"> {
  let summary = "Turn index arithmetic into causal attention, slices and iotas";
  let description = [{
    Reasons about integer tensors as linear functions of their indices, and about boolean ones as
    conjunctions of inequalities. No tensor is ever evaluated. The causal and window terms of a mask
    become attention's attributes, and a gather that an iota indexes becomes a slice.
  }];
}

def FactorDimsPass : Kerf_Pass<"kerf-factor-dims"> {
  let summary = "Split dimensions into their factors, so that reshapes vanish";
  let description = [{
    Dimensions are unified through the sharding rules, and cut wherever a reshape cuts one of them.
    Dimensions of size 1 go. Arguments and results get a `kerf.view` of their original shape.
  }];
}

def SplitFusedPass : Kerf_Pass<"kerf-split-fused"> {
  let summary = "Split a parameter whose product is only ever sliced";
  let description = [{
    A fused QKV or gate-up weight, and its bias, become one argument for each slice. Each keeps the
    parameter's name, and has a `kerf.view` of its part. So do the layers of weights that are
    stacked for a loop.
  }];
}

def RaiseCrossEntropyPass : Kerf_Pass<"kerf-raise-cross-entropy"> {
  let summary = "Make a cross-entropy that is written out look its labels up in the logits";
  let description = [{
    A sum over a one-hot product becomes a lookup, and a lookup in a log-softmax reads the logits
    instead. The gradient of such a lookup becomes a select, so none of the three is stored.
  }];
}

def RaiseSoftmaxPass : Kerf_Pass<"kerf-raise-softmax"> {
  let summary = "Find a softmax that is written out as exponentials and their sum";
}

def RaiseExpertsPass : Kerf_Pass<"kerf-raise-experts"> {
  let summary = "Find mixtures of experts that are written with grouped or batched matmuls";
}

def RaiseNormsPass : Kerf_Pass<"kerf-raise-norms"> {
  let summary = "Find RMS, layer and group norms that are written out";
}

def RaiseAttentionPass : Kerf_Pass<"kerf-raise-attention"> {
  let summary = "Find attention that is written out as two products and a softmax";
  let description = [{
    Scales, biases and masks are absorbed. If the model holds attention's backward pass too, that
    becomes `kerf.attention_grad`, unless kerf is to differentiate the model again.
  }];
  let options = [Option<"train", "train", "bool", "false", "Whether kerf will add a backward pass">];
}

def PinCastsPass : Kerf_Pass<"kerf-pin-casts"> {
  let summary = "Keep the model's casts to f32 for a change of precision";
  let description = [{
    In an f32 model, a cast to f32 says what must stay wide. With `bf16`, such a cast gets
    `kerf.pinned`, which keeps it from folding until `kerf-set-precision` has read it, and each
    frozen table gets one. All other casts that change no type are removed.
  }];
  let options = [Option<"precision", "precision", "::kerf::Precision", "Precision::Model", "f32, bf16, or model for its own">];
}

def SetPrecisionPass : Kerf_Pass<"kerf-set-precision"> {
  let summary = "Compute in bf16 or f32, whatever the model's own type";
  let description = [{
    `bf16` narrows the weights, and types then promote as in PyTorch. Buffers, inputs and the results
    of casts stay wide up to the next matmul with a narrow operand. A model that has 16-bit weights
    keeps all its f32. `f32` widens every 16-bit float.
  }];
  let options = [
    Option<"precision", "precision", "::kerf::Precision", "Precision::Model", "f32, bf16, or model for its own">,
    Option<"train", "train", "bool", "false", "Note which weights the model itself keeps in 16 bits">,
  ];
}

def ExpandDropoutPass : Kerf_Pass<"kerf-expand-dropout"> {
  let summary = "Turn each dropout into a hash of the step's key and the element's global index";
  let description = "An attention with dropout gets its `row_state`, and finishes the hash itself.";
  let options = [Option<"off", "off", "bool", "false", "Remove each dropout, for an evaluation">];
}
def CountExamplesPass : Kerf_Pass<"kerf-count-examples"> {
  let summary = "Also return what each scalar result is a mean over, unless it mixes its examples";
}
def EvaluatePass : Kerf_Pass<"kerf-evaluate"> {
  let summary = "In place of the backward pass and the update, give every stage the loss and the metrics";
}

def AttachLossPass : Kerf_Pass<"kerf-attach-loss"> {
  let summary = "Make the first result a loss, and give the trained weights f32 masters";
  let description = [{
    A first output of one element is the loss. Any other gets a mean cross-entropy, with the input
    `labels`, in which -100 is ignored, and the setting `label_smoothing`.
  }];
  let options = [Option<"freeze", "freeze", "std::string", "", "A pattern for the weights that are not trained">];
}

def CloneBroadcastsPass : Kerf_Pass<"kerf-clone-broadcasts"> {
  let summary = "Give each use of a broadcast its own copy";
  let description = "Otherwise a shared bias or mask would tie the layouts of all its users together.";
}

def PinActivationsPass : Kerf_Pass<"kerf-pin-activations"> {
  let summary = "Constrain the outputs of the modules that the layout map names";
  let options = [
    Option<"meshText", "mesh", "std::string", "", "Such as dp=2,tp=4. The default is the module's own">,
    Option<"layoutMap", "layout-map", "std::string", "", "A JSON file, whose $activations are read">,
  ];
}

def SeedLayoutsPass : Kerf_Pass<"kerf-seed-layouts"> {
  let summary = "Set the mesh, and the layouts that the layout map and the batch axes ask for";
  let options = [
    Option<"meshText", "mesh", "std::string", "", "Such as dp=2,tp=4. The default is the module's own">,
    Option<"layoutMap", "layout-map", "std::string", "", "A JSON file from name or pattern to layout">,
  ];
}

def SolveTpPass : Kerf_Pass<"kerf-solve-tp"> {
  let summary = "Choose how the tp axis splits each weight, for the least communication";
  let options = [Option<"tablesByRows", "tables-by-rows", "bool", "false", "Split each large table by its rows, whatever that costs">];
}

def SeedContextPass : Kerf_Pass<"kerf-seed-context"> {
  let summary = "Put the cp axis on the sequence, in the inputs and in the result of each dense layer";
}

def GatherLogitsPass : Kerf_Pass<"kerf-gather-logits"> {
  let summary = "Keep tp out of the loss, so that it reads whole logits";
}

def ChooseSchedulePass : Kerf_Pass<"kerf-choose-schedule"> {
  let summary = "Give a module whose mesh has `pp` its table of actions";
  let description = "A table that is incomplete is rejected, and so is one that would deadlock.";
  let options = [
    Option<"schedule", "schedule", "std::string", "", "gpipe, 1f1b (the default), interleaved, zero-bubble or a JSON file">,
    Option<"microbatches", "microbatches", "int64_t", "0", "In a step. The default is the size of pp">,
    Option<"stagesPerRank", "stages-per-rank", "int64_t", "0", "The default is 2 if interleaved, else 1">,
    Option<"train", "train", "bool", "false", "Whether there will be a backward pass">,
    Option<"keepsWeights", "keeps-weights", "bool", "true", "Whether fsdp gathers and reduces only once a step">,
  ];
}

def SplitMicrobatchesPass : Kerf_Pass<"kerf-split-microbatches"> {
  let summary = "Split the batch over one more mesh axis, whose coordinate is a loop's counter";
  let options = [Option<"count", "count", "int64_t", "0", "Microbatches in a step. The default is the schedule's, or 1">];
}

def PropagatePass : Kerf_Pass<"kerf-propagate"> {
  let summary = "Spread layouts along the rules' factors, both ways, to a fixed point";
  let description = [{
    A softmax or norm over a dimension that ends up split is decomposed, so that only its
    statistics are communicated.
  }];
}

def SplitSequencePass : Kerf_Pass<"kerf-split-sequence"> {
  let summary = "Split activations on the sequence between tp layers";
  let description = [{
    Runs between two rounds of `kerf-propagate`. Where a layer's weight is split over `tp` and its
    result is not, the result's longest token dimension gets `tp`. An all-reduce then becomes a
    reduce-scatter and a later all-gather, and norms and residuals work on a share of the tokens.
  }];
}

def SplitAttentionPass : Kerf_Pass<"kerf-split-attention"> {
  let summary = "Share out each attention whose sequence is split";
  let description = [{
    Runs after propagation. The ranks of `cp` exchange positions for heads as far as the heads divide.
    The rest of the axis splits the queries, and the keys and values are gathered over it. Causal
    queries are then dealt out in short runs, and the mask becomes a `key_range`. Under any other
    axis the queries stay where they are.
  }];
  let options = [Option<"train", "train", "bool", "false", "The gradient will need the queries split too">];
}

def SplitStagesPass : Kerf_Pass<"kerf-split-stages"> {
  let summary = "Put each weight on a stage, and hand activations on with `dist.transfer`";
  let description = [{
    A weight that several stages read becomes one argument for each. Without split points, the
    costliest stage is made as cheap as it can be.
  }];
  let options = [ListOption<"splitPoints", "split-points", "std::string", "Module paths that each begin a stage">];
}

def StoreShardedPass : Kerf_Pass<"kerf-store-sharded"> {
  let summary = "Split the storage of each weight over fsdp, and gather it in each block that reads it";
  let options = [
    Option<"shardOptimizer", "shard-optimizer", "bool", "false", "Split the trained weights over dp too">,
    Option<"freeze", "freeze", "std::string", "", "A pattern for the weights that are not trained">,
  ];
}

def DifferentiatePass : Kerf_Pass<"kerf-differentiate"> {
  let summary = "Also return the gradient of the first result for each weight, in reverse mode";
  let description = [{
    Each op's `GradientOpInterface` builds its part. The forward pass's layouts are fixed, and each
    gradient takes its value's once all its terms are summed. If a gradient is f16, the loss is scaled by the setting
    `loss_scale`, and the weights' gradients are scaled back.
  }];
  let options = [
    Option<"recompute", "recompute", "::kerf::Recompute", "Recompute::None", "none, selective, full or auto">,
    Option<"recomputedShare", "recomputed-share", "double", "-1",
           "For auto: how much to shed of what could be computed again, from 0 to 1">,
    Option<"reshardAfterForward", "reshard-after-forward", "::kerf::ReshardAfterForward",
           "ReshardAfterForward::Auto",
           "Whether fsdp gathers weights again for the backward pass: always, never or auto">,
    Option<"freeze", "freeze", "std::string", "", "A pattern for the weights that are not trained">,
    Option<"regatherInputs", "regather-inputs", "bool", "false",
           "Keep a product's input as tp splits it, and gather it again for the backward pass">,
  ];
}

def AssumeUnpaddedPass : Kerf_Pass<"kerf-assume-unpadded"> {
  let summary = "Leave a decoder only its tokens as an input, and its logits as an output";
}
def AbsorbLatentsPass : Kerf_Pass<"kerf-absorb-latents"> {
  let summary = "Have latent attention read its latent, so that a cache holds no head's key or value";
}
def DeriveDecodingPass : Kerf_Pass<"kerf-derive-decoding"> {
  let summary = "Turn a causal decoder into a step over a cache of keys and values";
  let description = [{
    The step takes `input_ids` and `positions`, each [batch, chunk], and returns their `logits`. A position
    of -1 marks padding. The model's sequence becomes the cache's length.
  }];
  let options = [
    Option<"chunk", "chunk", "int64_t", "1", "The tokens of each row in a step">,
    Option<"longestChunk", "longest-chunk", "int64_t", "1", "Of all steps that share the caches">,
    Option<"prefills", "prefills", "bool", "false", "Only fill the caches, and return no logits">,
  ];
}
def AttachSamplerPass : Kerf_Pass<"kerf-attach-sampler"> {
  let summary = "Have a one-token step choose its next token, and keep it and the position as state";
  let options = [
    Option<"temperature", "temperature", "double", "0", "0 chooses the likeliest token">,
    Option<"topK", "top-k", "int64_t", "0", "Sample among so many of the likeliest, or 0 for all">,
    Option<"topP", "top-p", "double", "1", "And among the fewest that have this probability">,
  ];
}
def AddOptimizerPass : Kerf_Pass<"kerf-add-optimizer"> {
  let summary = "Clip the gradients by their global norm, and update the weights and the buffers";
  let options = [
    Option<"noDecay", "no-decay", "std::string", "", "A pattern for the weights that do not decay">,
    Option<"optimizer", "optimizer", "std::string", "\"adamw\"", "adamw, sgd, muon or a plugin's">,
  ];
}

def BalanceExpertsPass : Kerf_Pass<"kerf-balance-experts"> {
  let summary = "Return each expert's load, and move the routers' biases to even the loads out";
  let options = [Option<"biasRate", "bias-rate", "double", "0", "How far a step moves each bias">];
}

def WatchTensorsPass : Kerf_Pass<"kerf-watch-tensors"> {
  let summary = "Return the inputs and outputs of the modules that match, to be described later";
  let options = [Option<"modules", "modules", "std::string", [{".*"}], "A pattern for whole module paths">];
}

def AddStatisticsPass : Kerf_Pass<"kerf-add-statistics"> {
  let summary = "Compute counts, moments and extremes of whole tensors, as one more output";
  let description = [{
    Runs just before `kerf-reshard`. It describes what `kerf-watch-tensors` returned, and the weights
    of the modules that match, with their gradients.
  }];
  let options = [
    Option<"modules", "modules", "std::string", "", "A pattern for the modules whose weights are described">,
    Option<"findsNans", "find-nans", "bool", "false", "Also count the NaNs in every op's result">];
}

def ReshardPass : Kerf_Pass<"kerf-reshard"> {
  let summary = "Insert the collectives that make the operands of every op agree";
}

def OverlapTpPass : Kerf_Pass<"kerf-overlap-tp"> {
  let summary = "Mark the all-gathers and reduce-scatters over tp to be cut into pieces";
  let description = [{
    `kerf-legalize` cuts each that feeds or follows a matrix product, once its padding is verified. A
    piece then travels while another is multiplied.
  }];
  let options = [Option<"pieces", "pieces", "int64_t", "2", "For each collective">];
}

def VerifyLayoutsPass : Kerf_Pass<"kerf-verify-layouts"> {
  let summary = "Reject a resharded function whose ranks would not compute the model";
  let description = [{
    Shares the ops' rules with the partitioner and nothing else. Rejects operands whose layouts
    disagree, a collective that does not give the layout that it claims, and a pending reduction
    that reaches a non-linear op or a result.
  }];
}

def AlignReplicasPass : Kerf_Pass<"kerf-align-replicas"> {
  let summary = "Give every replica the same gradients, whatever order its collectives add in";
  let description = [{
    Two groups may add the same three or more terms in different orders. Where that could reach a
    result of a training step, its replicas take their maximum before anything reads it.
  }];
}

def LocalizePass : Kerf_Pass<"kerf-localize"> {
  let summary = "Turn whole tensors into one rank's shards, with offsets and padding masks";
  let description = "Makes the checks of `kerf-verify-layouts` first.";
}

def VerifyPaddingPass : Kerf_Pass<"kerf-verify-padding"> {
  let summary = "Reject a per-rank function in which padding could reach a result";
  let description = [{
    Every padded dimension that an op reduces or inspects must hold that reduction's identity, and
    every mask must cover just the padding. A pending reduction must still reach its collective.
  }];
}

def LegalizePass : Kerf_Pass<"kerf-legalize"> {
  let summary = "Leave only the ops that kernels and libraries implement";
  let description = [{
    Makes the checks of `kerf-verify-padding` first. Composites decompose, einsums become batched
    matrix products between views, and collectives work on the leading dimension. Large logits, their
    loss and their gradients are computed in chunks of rows.
  }];
  let options = [
    Option<"chunkRows", "chunk-rows", "int64_t", "2048",
           "The fewest rows in a chunk of logits. With fewer, adding to the head's gradient is bound by memory">,
    Option<"chunkBytes", "chunk-bytes", "int64_t", "int64_t(128) << 20", "The size of a chunk, if the rows allow it">,
  ];
}

def CutStagesPass : Kerf_Pass<"kerf-cut-stages"> {
  let summary = "Replace `@main` with a function for each rank of `pp`";
  let description = "Each has a prologue, a `dist.section` for each task of the rank, and an epilogue.";
}

def BucketCollectivesPass : Kerf_Pass<"kerf-bucket-collectives"> {
  let summary = "Join each block's collectives into one, and overlap it with the next block's work";
  let description = "Barriers have done their work by now, and are removed.";
}

def OrderMicrobatchesPass : Kerf_Pass<"kerf-order-microbatches"> {
  let summary = "Move whatever reads a sum over the microbatches to the end of the step";
}

def JoinMatmulsPass : Kerf_Pass<"kerf-join-matmuls"> {
  let summary = "Make one matrix product of siblings, and give products the sums that follow them";
  let description = [{
    Products that share an operand become one, as do products that are only added together: that
    joins the query, key and value projections, and the gate and up ones, forward and backward.
    A bias, and a sum over the microbatches, are added by the product itself. An op that is marked
    `kerf.in_place` gets no kernel: its operands are written straight into its result.
  }];
}

def ToExecPass : Kerf_Pass<"kerf-to-exec"> {
  let summary = "Fuse ops into kernels, and replace the function with an exec.program";
  let description = "In a pipeline, this is also where the sends and receives take their places in the schedule.";
  let dependentDialects = ["::kerf::exec::ExecDialect"];
}

def BatchLaunchesPass : Kerf_Pass<"kerf-batch-launches"> {
  let summary = "Mark neighbouring launches that are independent, so that a target may run them as one";
}

def PlanArenaPass : Kerf_Pass<"kerf-plan-arena"> {
  let summary = "Give every buffer its place in one allocation";
  let description = "Makes the checks of `kerf-verify-schedule` first.";
}

def VerifySchedulePass : Kerf_Pass<"kerf-verify-schedule"> {
  let summary = "Reject a pipeline whose ranks would deadlock, or disagree on a message";
  let description = "Simulates the programs together, with every exchange and collective blocking.";
}

#endif // KERF_PASSES_TD
