// The part of a checkpoint that Nanotron reads: latest.txt, and the folder of the step.
//
// Renaming the manifest stays the one act that replaces a checkpoint. Until then those files wait
// in the new shard folder. They are then *published*, by renames alone, and kerf reads the weights
// in whichever place they are. A run that finds this half done finishes it.
//
// A shard folder's published.json lists what it gave out. Nothing else outside a shard folder is
// ever replaced or removed.

#ifndef KERF_FORMATS_NANOTRON_STEPFOLDER_H
#define KERF_FORMATS_NANOTRON_STEPFOLDER_H

#include <filesystem>
#include <functional>

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"

namespace kerf::rt::nanotron {

inline bool isOfThisLayout(const Manifest &manifest) {
  return manifest.layout.checkpointLayout == format::nanotron;
}

/// Where the weights of a checkpoint in Nanotron's layout are now.
std::string modelFolderOf(const std::string &folder, const Manifest &manifest);

/// The folder of the step that latest.txt names, if somebody else saved one there.
std::optional<std::string> findForeignStep(const std::string &folder, const Manifest *manifest);

/// Whether the steps for which `isSaved` holds can be published without replacing anything that
/// kerf did not put there. `old` is the folder's checkpoint, if it has one.
Status checkRoomToPublish(const std::string &folder, const Manifest *old,
                          const std::function<bool(int64_t)> &isSaved);

/// Adds to the weights in the shard folder what else is to be published, and syncs it.
Status stage(const std::string &folder, const Manifest &manifest,
             std::span<const WeightFile> files);

/// Makes latest.txt agree with the committed `manifest`: in any other layout, by removing it.
/// Does only what has not been done.
Status publish(const std::string &folder, const Manifest &manifest);

/// Removes what an old shard folder published, unless the step folder is now that of `current`.
void unpublish(const std::filesystem::path &shardFolder, const Manifest &current);
/// Removes what `stage` wrote, and the list.
void unstage(const std::filesystem::path &shardFolder);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_STEPFOLDER_H
