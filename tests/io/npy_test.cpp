#include "host/io/npy.hpp"

#include "kernels/dtype.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"

namespace syncline::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class Npy : public InFolder {
 protected:
  io::Array load(const std::string& type, const std::string& shape, const std::string& data,
                 const std::string& fortran = "False") {
    const std::string header =
        "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
    return io::read_npy(
        write("a.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data));
  }

  static std::vector<double> values(const io::Array& array) {
    std::vector<double> all(array.bytes() / detail::size_of(array.dtype()));
    for (Index i = 0; i < std::ssize(all); ++i)
      all[i] = detail::element_at(array.dtype(), array.data(), i);
    return all;
  }
};

TEST_F(Npy, ReadsEachTypeInEitherByteOrder) {
  EXPECT_THAT(values(load("'|b1'", "(2,)", "\1\0"s)), ElementsAre(1, 0));
  EXPECT_THAT(values(load("'|i1'", "(1,)", "\xfe")), ElementsAre(-2));
  EXPECT_THAT(values(load("'<u2'", "(1,)", "\1\2")), ElementsAre(513));
  EXPECT_THAT(values(load("'>i2'", "(2,)", "\1\2\xff\xfe")), ElementsAre(258, -2));
  EXPECT_THAT(values(load("'<f2'", "(1,)", "\0\xbe"s)), ElementsAre(-1.5));
  EXPECT_THAT(values(load("'>f4'", "(1,)", "\x3f\xc0\0\0"s)), ElementsAre(1.5));
  EXPECT_THAT(values(load("'<f8'", "(1L,)", "\0\0\0\0\0\0\4\x40"s)), ElementsAre(2.5));
}

TEST_F(Npy, TurnsFortranOrder) {
  std::string by_columns;
  std::vector<double> by_rows;
  for (int i = 0; i < 70; ++i) {
    by_columns += static_cast<char>((i % 2 * 35) + (i / 2));
    by_rows.push_back(i);
  }
  const io::Array array = load("'|u1'", "(2, 35)", by_columns, "True");
  EXPECT_THAT(array.shape(), ElementsAre(2, 35));
  EXPECT_EQ(values(array), by_rows);
}

TEST_F(Npy, NamesWhatIsWrong) {
  EXPECT_THAT([&] { load("'<f4'", "(2, 2)", "123"); }, fails_with("needs 16 bytes, but 3 follow"));
  EXPECT_THAT([&] { load("'<f8'", "(9999999999, 9999999999)", ""); }, fails_with("truncated"));
  EXPECT_THAT([&] { load("'<f4'", "(-1, 2)", ""); }, fails_with("the size \"-1\""));
  EXPECT_THAT([&] { load("'<c8'", "(1,)", "12345678"); }, fails_with("'<c8'"));
  EXPECT_THAT([&] { load("'|O'", "(1,)", "12345678"); }, fails_with("'|O'"));
  EXPECT_THAT([&] { load("[('a', '<f4')]", "(1,)", "1234"); }, fails_with("the type"));
  EXPECT_THAT([&] { return load("'|i1'", "(2,)", "12").as_matrix(); }, fails_with("the shape (2)"));
  EXPECT_THAT([&] { io::read_npy(write("b.npy", "1,2\n")); }, fails_with("not a NumPy"));
  EXPECT_THAT([&] { io::read_npy(write("b.npy", "\x93NUMPY\1\0\x70\0{"s)); },
              fails_with("truncated"));
}

TEST_F(Npy, WritesTheDocumentedLayout) {
  io::write_npy(path("a.npy"), std::vector{1, -1}, {2});
  std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(read("a.npy"), "\x93NUMPY\1\0\x76\0"s + header + "\n\1\0\0\0\xff\xff\xff\xff"s);
}

}  // namespace
}  // namespace syncline::test
