#include "tests/cli/command.hpp"

namespace syncline::test {
namespace {

using testing::HasSubstr;

TEST_F(Command, GroupsAMatrix) {
  ASSERT_EQ(run("group --matrix g.csv -o labels.csv --json --method CLM --device cpu"), 0)
      << errors();
  EXPECT_EQ(read("labels.csv"), "0\n1\n0\n");
  EXPECT_EQ(errors(), "");
  const nlohmann::json line = report();
  EXPECT_EQ(line.at("groups"), 2);
  EXPECT_EQ(line.at("support"), 2);
  EXPECT_EQ(line.at("converged"), true);
  EXPECT_EQ(line.at("device"), "cpu");
  EXPECT_GT(line.at("steps"), 0);
  EXPECT_GT(line.at("seconds"), 0);

  ASSERT_EQ(run("group --matrix g.csv -o labels.csv --ground 1 --storage int8"), 0) << errors();
  EXPECT_EQ(read("labels.csv"), "0\n-1\n0\n");
  ASSERT_EQ(run("group --matrix g.csv -o labels.csv --separation -1.5"), 0) << errors();
  EXPECT_EQ(read("labels.csv"), "0\n0\n0\n");
}

TEST_F(Command, GroupsFeaturesAndContinuesFromLabels) {
  write("x.csv", "x,y,z\n9,0,1\n0,8,1\n8,1,0\n1,9,0\n9,1,1\n");
  ASSERT_EQ(run("group --features x.csv -o labels.csv --effort best --json"), 0) << errors();
  EXPECT_EQ(read("labels.csv"), "0\n1\n0\n1\n0\n");
  EXPECT_THAT(report().at("separation").get<double>(), testing::DoubleNear(0.55, 0.3));

  write("labels.csv", "7\n7\n7\n-1\n7\n");
  ASSERT_EQ(run("group --features x.csv -o labels.csv --start labels.csv"), 0) << errors();
  EXPECT_EQ(read("labels.csv"), "7\n8\n7\n8\n7\n");
  EXPECT_EQ(run("group --matrix g.csv -o other.csv --start labels.csv"), 1);
  EXPECT_THAT(errors(), HasSubstr("the start has 5 labels, but needs 3"));
}

TEST_F(Command, GroupsASparseMatrixTooLargeToBeDense) {
  write("f.mtx",
        "%%MatrixMarket matrix coordinate real symmetric\n300000 300000 3\n"
        "2 1 1.5\n300000 2 0.25\n5 4 -1\n");
  ASSERT_EQ(run("group --matrix f.mtx -o labels.npy --json"), 0) << errors();
  EXPECT_EQ(report().at("groups"), 299998);
  EXPECT_EQ(report().at("support"), 1.75);
  ASSERT_EQ(run("group --matrix f.mtx -o labels.npy --json --separation 0.25"), 0) << errors();
  EXPECT_EQ(report().at("support"), 1.25);
}

TEST_F(Command, KeepsLabelsThroughASequence) {
  std::vector<Label> renamed = landscape(60, 90).truth;
  for (Label& label : renamed) label = 100 - label;
  io::write_label_image(path("start.png"), {{}, 60, 90, renamed});
  std::filesystem::copy_file(path("a.png"), path("b.png"));
  ASSERT_EQ(run("group a.png b.png -o out --sequence --start start.png"), 0) << errors();
  const io::Array last = io::read_image(path("out/b.png"));
  EXPECT_TRUE(std::equal(renamed.begin(), renamed.end(), last.data<std::uint16_t>()));
}

TEST_F(Command, AnInterruptDuringAWriteWaitsForTheWholeFile) {
  ASSERT_EQ(run("group --matrix g.csv -o labels.csv"), 0) << errors();
  const auto expected = names();
  write("labels.csv", "old");
  const int status = run("group --matrix g.csv -o labels.csv",
                         "exec env --default-signal=INT ASAN_OPTIONS=verify_asan_link_order=0 "
                         "LD_PRELOAD='" SYNCLINE_INTERRUPTER "'");
  EXPECT_EQ(status, -1);
  EXPECT_EQ(read("labels.csv"), "0\n1\n0\n");
  EXPECT_EQ(names(), expected);
}

TEST_F(Command, GroupsAnImage) {
  ASSERT_EQ(run("group a.png -o labels.png --overlay shown.jpg --cue color --json"), 0) << errors();
  expect_true_labels("labels.png");
  EXPECT_EQ(report().at("groups"), 3);
  EXPECT_THAT(io::read_image(path("shown.jpg")).shape(), testing::ElementsAre(60, 90, 3));
}

TEST_F(Command, DoesTheOtherImagesWhenOneIsBad) {
  write("bad.jpg", "no image");
  write("b.tif", read("a.png"));
  EXPECT_EQ(run("group a.png bad.jpg b.tif -o new/folder"), 1);
  EXPECT_THAT(errors(), HasSubstr("bad.jpg: it is not a JPEG"));
  expect_true_labels("new/folder/a.png");
  expect_true_labels("new/folder/b.png");
}

TEST_F(Command, TakesAFolderAndReportsInOrder) {
  std::filesystem::create_directory(path("in"));
  for (const char* name : {"1.png", "2.PNG", "4.png", "5.png"})
    write(std::string("in/") + name, read("a.png"));
  for (const char* name : {"3.png", "._1.png", "notes.txt"})
    write(std::string("in/") + name, "no image");
  for (const char* options : {"--threads 3", "--sequence"}) {
    EXPECT_EQ(run(std::string("group in -o out ") + options), 1);
    EXPECT_EQ(errors(), "syncline: in/3.png: it is not a JPEG, PNG, TIFF or WebP image\n");
    EXPECT_THAT(read(".out"), testing::MatchesRegex("in/1.png.*in/2.PNG.*in/4.png.*in/5.png.*"));
    expect_true_labels("out/5.png");
  }
}

TEST_F(Command, GroupsOrientedElements) {
  std::string table = "X;Y;Angle\n";
  for (int i = 0; i < 12; ++i) table += std::to_string(i) + ";7;0,01\n";
  write("e.csv", table + "5;30;1\n");
  ASSERT_EQ(run("group --edges e.csv -o labels.csv"), 0) << errors();
  EXPECT_THAT(read("labels.csv"), testing::MatchesRegex("(0\n){12}-1\n"));
}

TEST_F(Command, NeverOverwritesAnInputOrAnotherOutput) {
  const std::string photo = read("a.png");
  write("a.jpg", photo);
  std::filesystem::create_symlink("a.png", path("link.png"));
  for (const char* arguments :
       {"a.png -o ./a.png", "a.png -o link.png", "a.png -o .", "a.jpg -o .", "a.png a.jpg -o out",
        "a.png -o x.png --overlay x.png", "--matrix g.csv -o g.csv",
        "a.jpg -o x.png --start a.png --overlay a.png"}) {
    EXPECT_EQ(run(std::string("group ") + arguments), 1) << arguments;
    EXPECT_THAT(errors(), HasSubstr("would overwrite")) << arguments;
  }
  EXPECT_EQ(read("a.png"), photo);
}

TEST_F(Command, BadInputExitsWith1AndKeepsTheOldOutput) {
  write("labels.csv", "old");
  write("lopsided.csv", "0,1\n2,0\n");
  EXPECT_EQ(run("group --matrix lopsided.csv -o labels.csv"), 1);
  EXPECT_THAT(errors(), HasSubstr("lopsided.csv: the matrix is not symmetric: row 0, column 1"));
  EXPECT_EQ(run("group --matrix none.npy -o labels.csv"), 1);
  EXPECT_THAT(errors(), HasSubstr("none.npy: cannot read it"));
  EXPECT_EQ(run("group --matrix g.csv -o no/labels.csv"), 1);
  EXPECT_THAT(errors(), HasSubstr("there is no folder no"));
  EXPECT_EQ(run("group --matrix g.csv -o labels.csv --device cuda:99"), 1);
  EXPECT_THAT(errors(), HasSubstr("cannot use the device 'cuda:99'"));
  EXPECT_EQ(read("labels.csv"), "old");
}

TEST_F(Command, BadUsageExitsWith2) {
  for (const char* arguments :
       {"", "group -o x.png", "group a.png", "group a.png -o x.jpg", "group a.png a.png -o x.png",
        "group a.png --matrix g.csv -o x.npy", "group --matrix g.csv -o x.png",
        "group a.png -o x.png --method other", "group a.png -o x.png --device tpu",
        "group a.png -o x.png --threads -1", "group a.png -o x.png --seed -1",
        "group a.png -o x.png --separation nan", "group --matrix g.csv -o x.npy --ground 0",
        "group a.png -o x.png --overlay x.npy", "group a.png -o x.png --cue smell",
        "group --edges g.csv -o x.npy --cue cells", "learn --labels l -o m.npz",
        "learn --images i --labels l -o m.png"}) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_NE(errors(), "") << arguments;
  }
  EXPECT_EQ(run("group --help"), 0);
}

TEST_F(Command, UsesTheCudaModule) {
  const std::string emulated =
      "SYNCLINE_CUDA_MODULE=" SYNCLINE_EMULATED_MODULE;  // By the run path.
  ASSERT_EQ(run("info", emulated), 0) << errors();
  EXPECT_THAT(read(".out"), HasSubstr("cuda:1: Emulated GPU"));
  ASSERT_EQ(run("info --json", emulated), 0) << errors();
  EXPECT_EQ(report().at("devices").size(), 3);
  ASSERT_EQ(run("group a.png -o labels.png --device cuda --json", emulated), 0) << errors();
  EXPECT_EQ(report().at("device"), "cuda:0");
  expect_true_labels("labels.png");
}

}  // namespace
}  // namespace syncline::test
