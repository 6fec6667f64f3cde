#pragma once

// Runs the built command as a user would.

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "host/io/image_file.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/pictures.hpp"

namespace syncline::test {

class Command : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    write("g.csv", "0,-1,2\n-1,0,-1\n2,-1,0\n");
    io::write_picture(path("a.png"), picture_.view());
  }

  /// Returns the exit status.
  int run(const std::string& arguments, const std::string& environment = "") {
    const std::string line = "cd '" + path("").string() + "' && " + environment +
                             " '" SYNCLINE_COMMAND "' " + arguments + " >.out 2>.err";
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  [[nodiscard]] std::string errors() const { return read(".err"); }
  [[nodiscard]] nlohmann::json report() const { return nlohmann::json::parse(read(".out")); }

  void expect_true_labels(const std::string& name) const {
    const io::Array labels = io::read_image(path(name));
    ASSERT_EQ(labels.dtype(), DType::uint16);
    ASSERT_THAT(labels.shape(), testing::ElementsAre(60, 90, 1));
    EXPECT_TRUE(
        std::equal(picture_.truth.begin(), picture_.truth.end(), labels.data<std::uint16_t>()));
  }

 private:
  Picture picture_ = landscape(60, 90);
};

}  // namespace syncline::test
