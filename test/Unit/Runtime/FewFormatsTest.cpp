// A program that links few formats, as an emitted one does, names the one that it lacks.

#include "FakeTraining.h"
#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Formats/Safetensors.h"

namespace kerf::rt {

// These two take the place of those in lib/Formats/Linked.cpp.
std::vector<const TensorSource *> linkedTensorSources() { return {&safetensorsSource()}; }
std::vector<const CheckpointLayout *> linkedCheckpointLayouts() { return {}; }

namespace {

class FewFormatsTest : public FakeTraining {
protected:
  static auto lacks(const std::string &format) {
    return testing::AllOf(
        HasSubstr("is in the format '" + format + "', which this program was compiled without"),
        HasSubstr("'kerf compile --with-formats " + format + "'"));
  }
};

TEST_F(FewFormatsTest, WeightsOfAnotherFormatAreAnError) {
  EXPECT_THAT(errorOf(TensorFile::open(put("weights", "PK\3\4"))), lacks("pt2"));
  EXPECT_THAT(errorOf(TensorFile::open(put("model.onnx", "x"))), lacks("onnx"));
  ASSERT_EQ(errorOf(train(1)), "");
  EXPECT_THAT(errorOf(TensorFile::open(request.train.save)), lacks("checkpoint"));
}

TEST_F(FewFormatsTest, AModelOfAnotherFormatIsNotPassedOver) {
  request.model = put("model.pt2", "PK\3\4");
  EXPECT_THAT(errorOf(train(1)), lacks("pt2"));
}

TEST_F(FewFormatsTest, NanotronsFolderIsNeitherResumedNorReplaced) {
  put("saved/latest.txt", "1");
  EXPECT_THAT(errorOf(train(1)), lacks("nanotron"));
  request.train.resume = std::exchange(request.train.save, "");
  EXPECT_THAT(errorOf(train(1)), lacks("nanotron"));
}

} // namespace
} // namespace kerf::rt
