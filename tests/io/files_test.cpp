#include "host/io/files.hpp"

#include <sys/resource.h>

#include <csignal>

#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"

namespace syncline::test {
namespace {

namespace fs = std::filesystem;
using Files = InFolder;

TEST_F(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  write("out", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{.rlim_cur = 10, .rlim_max = usual.rlim_max};
  ASSERT_NE(std::signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THAT([&] { io::write_whole(path("out"), {std::string(100, 'x')}); },
              fails_with<Error>("too large"));
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(read("out"), "old");
  EXPECT_THAT(names(), testing::ElementsAre("out"));
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  fs::permissions(write("private", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("private", path("link"));
  io::write_whole(path("link"), {"n", "ew"});
  EXPECT_EQ(read("private"), "new");
  EXPECT_EQ(fs::status(path("private")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, DraftOfAPrivateFileIsPrivate) {
  fs::permissions(write("private", "old"), fs::perms::owner_read | fs::perms::owner_write);
  // The file size limit ends the child process while it writes, which leaves the draft behind.
  const auto write_until_killed = [&] {
    const rlimit size_limit{.rlim_cur = 10, .rlim_max = 10};
    setrlimit(RLIMIT_FSIZE, &size_limit);
    std::signal(SIGXFSZ, [](int) { std::_Exit(3); });
    io::write_whole(path("private"), {std::string(100, 'x')});
  };
  EXPECT_EXIT(write_until_killed(), testing::ExitedWithCode(3), "");
  ASSERT_EQ(names().size(), 2);
  for (const std::string& name : names()) {
    EXPECT_EQ(fs::status(path(name)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_F(Files, NamesWhyAnInputIsOfNoUse) {
  EXPECT_THAT([&] { io::read_whole(path("none")); }, fails_with("No such file"));
  EXPECT_THAT([&] { io::read_whole(path("")); }, fails_with("a folder"));
  EXPECT_THAT([&] { io::read_whole(write("empty", "")); }, fails_with("empty"));
}

}  // namespace
}  // namespace syncline::test
