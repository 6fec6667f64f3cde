#include "tests/cli/command.hpp"

namespace syncline::test {
namespace {

using testing::HasSubstr;

class Learn : public Command {
 protected:
  void SetUp() override {
    Command::SetUp();
    std::filesystem::create_directory(path("images"));
    std::filesystem::create_directory(path("labels"));
    for (const char* name : {"images/one.png", "images/two_1.png"}) write(name, read("a.png"));
    io::write_label_image(path("labels/two_1.png"), {{}, 60, 90, landscape(60, 90).truth});
  }
};

TEST_F(Learn, FromImagesWithOneOrSeveralLabelImages) {
  write("labels/one_0.png", read("labels/two_1.png"));
  write("labels/one_1.png", read("a.png"));  // A colour for each label.
  ASSERT_EQ(run("learn --images images --labels labels -o m.npz --learner prototypes --prototypes "
                "32 --json"),
            0)
      << errors();
  EXPECT_EQ(report().at("examples"), 2);
  ASSERT_EQ(run("group a.png -o found.png --model m.npz"), 0) << errors();
  expect_true_labels("found.png");
  EXPECT_EQ(run("group a.png -o found.png --model m.npz --cue cells"), 1);
  EXPECT_THAT(errors(), HasSubstr("m.npz: the model was learned for images with --cue color"));
}

TEST_F(Learn, NamesALabelImageThatIsMissingOrOfAnotherSize) {
  write("m.npz", "old");
  EXPECT_EQ(run("learn --images images --labels labels -o m.npz"), 1);
  EXPECT_THAT(errors(), HasSubstr("there is no labels/one.png"));
  io::write_label_image(path("labels/one.png"), {{}, 90, 60, landscape(90, 60).truth});
  EXPECT_EQ(run("learn --images images --labels labels -o m.npz"), 1);
  EXPECT_THAT(
      errors(),
      HasSubstr("labels/one.png: it has 60 x 90 pixels, but its image images/one.png has 90 x 60"));
  EXPECT_EQ(read("m.npz"), "old");
}

TEST_F(Learn, FromFeatureVectors) {
  write("x.csv", "size,noise\n1.0,70\n1.1,-30\n0.9,5\n5.0,60\n5.1,-40\n4.9,10\n");
  write("y.csv", "label\n3\n3\n3\n8\n8\n8\n");
  ASSERT_EQ(run("learn --features x.csv --labels y.csv -o m.npz"), 0) << errors();
  write("new.csv", "20,50\n30,51\n20.1,-20\n");
  ASSERT_EQ(run("group --features new.csv --model m.npz -o found.csv"), 0) << errors();
  EXPECT_EQ(read("found.csv"), "0\n1\n0\n");
}

}  // namespace
}  // namespace syncline::test
