// Input in the caller's own memory on a GPU, and the caller's own stream.

#include <deque>
#include <limits>

#include "host/core/backends.hpp"
#include "kernels/buffer.hpp"
#include "syncline/syncline.hpp"
#include "tests/support/curves.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/pictures.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

class DeviceMemory : public OnDevice {
 protected:
  template <class T>
  std::span<const T> upload(const std::vector<T>& values) {
    const auto& array = arrays_.emplace_back(gpu(), std::as_bytes(std::span(values)));
    return {reinterpret_cast<const T*>(array.data()), values.size()};
  }

  template <class T>
  MatrixView upload(const Square<T>& f) {
    return on_gpu(matrix_view(upload(f.entries).data(), f.size, f.size));
  }

  detail::Backend& gpu() { return *context().backends().gpu(0); }

  static Context other_context(const std::string& device) {
    return Context({.device = device, .cuda_module = GetParam().options.cuda_module});
  }

 private:
  std::deque<detail::Buffer<std::byte>> arrays_;
};

INSTANTIATE_TEST_SUITE_P(, DeviceMemory, testing::ValuesIn(gpus()),
                         testing::PrintToStringParamName());

TEST_P(DeviceMemory, AMatrixGivesWhatItDoesFromTheHost) {
  const auto check = [&](const auto& f, const GroupingOptions& options) {
    const Grouping expected = group(context(), f.view(), options);
    const Grouping result = group(context(), upload(f), options);
    EXPECT_EQ(result.labels, expected.labels);
    EXPECT_EQ(result.support, expected.support);
  };
  for (const Index size : {1, 33, 48}) {
    const Square f = gaussian_matrix(size, 1);
    check(f, {});
    check(f, {.method = Method::clm, .separation = 0.25});
    check(f.map([](float v) { return 1e200 * v; }), {});
    check(f.map([](float v) { return static_cast<std::int8_t>(10 * v); }), {});
  }
}

TEST_P(DeviceMemory, APartOfAMatrixIsReadWithItsStride) {
  const Square f = gaussian_matrix(40, 1);
  const auto corner = [](MatrixView view, Index first) {
    view.data = static_cast<const float*>(view.data) + (41 * first);
    view.rows = view.columns = 32;
    return view;
  };
  for (const Index first : {1, 4}) {
    EXPECT_EQ(group(context(), corner(upload(f), first)).labels,
              group(context(), corner(f.view(), first)).labels);
  }
}

TEST_P(DeviceMemory, AnAlignedMatrixIsNotCopied) {
  const MatrixView f = upload(gaussian_matrix(32, 1));
  KuramotoNetwork network(context(), f);
  EXPECT_NE(network.step(), 0);
  gpu().zero(const_cast<void*>(f.data), sizeof(float) * 32 * 32);
  EXPECT_EQ(network.step(), 0);
}

TEST_P(DeviceMemory, VectorsSparseRowsAndEdgesGiveWhatTheyDoFromTheHost) {
  const Vectors x = planted_vectors(uneven_groups(60, 4, 1), 9, 0.3F);
  for (const Metric metric : {Metric::cosine, Metric::euclidean}) {
    EXPECT_EQ(
        group(context(), on_gpu(feature_view(upload(x.elements).data(), 60, 9, metric))).labels,
        group(context(), feature_view(x.elements.data(), 60, 9, metric)).labels);
  }

  const Rows f = compress(random_graph(80, 4, 0, 1));
  const SparseView rows =
      on_gpu(sparse_view(upload(f.offsets), upload(f.columns), upload(f.values)));
  Context cpu = other_context("cpu");
  EXPECT_EQ(group(context(), rows).labels, group(context(), f.view()).labels);
  EXPECT_EQ(KuramotoNetwork(cpu, rows).run().labels, KuramotoNetwork(cpu, f.view()).run().labels);

  Curves curves;
  curves.add_ellipse(100, 100, 50, 40);
  EXPECT_EQ(group(cpu, on_gpu(edge_view(upload(curves.rows).data(), 40))).labels,
            group(cpu, curves.view()).labels);
}

TEST_P(DeviceMemory, AnImageGivesWhatItDoesFromTheHost) {
  const Picture picture = landscape(24, 31);
  const ImageView image = on_gpu(image_view(upload(picture.rgb).data(), 24, 31, 3));
  const ImageGrouping result = group_image(context(), image, {.cue = Cue::texture});
  EXPECT_EQ(result.support, group_image(context(), picture.view(), {.cue = Cue::texture}).support);
  EXPECT_EQ(draw_overlay(context(), image, result),
            draw_overlay(context(), picture.view(), result));
}

TEST_P(DeviceMemory, AutoStaysWithTheInputAndTheCpuFetchesIt) {
  const auto truth = shuffled_groups(3, 11, 1);
  const MatrixView f = upload(planted_matrix(truth, 0, 1));
  for (const auto& [asked, used] : {std::pair{"auto", "cuda:0"}, {"cpu", "cpu"}}) {
    Context other = other_context(asked);
    for (const double separation : {0.0, 0.5}) {
      const Grouping result = group(other, f, {.separation = separation});
      EXPECT_EQ(result.device, used);
      EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
    }
  }
}

TEST_P(DeviceMemory, ErrorsNameTheEntryOrTheMemory) {
  Square f = gaussian_matrix(9, 1);
  EXPECT_THAT([&] { group(context(), on_gpu(f.view())); }, fails_with("but they are not"));
  EXPECT_THAT([&] { group(context(), on_gpu(upload(f), 1)); }, fails_with("is on cuda:1"));
  EXPECT_THAT([&] { gestalt::proximity(upload(f), 1); }, fails_with("copy them to the host"));
  f(2, 7) = 100;
  EXPECT_THAT([&] { group(context(), upload(f)); }, fails_with("row 2, column 7 holds 100"));
  f(5, 3) = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([&] { group(context(), upload(f)); }, fails_with("NaN at row 5, column 3"));
  EXPECT_THAT([&] { group(context(), FeatureView{upload(f)}); }, fails_with("row 5, column 3"));
}

TEST_P(DeviceMemory, TheCallersStreamIsUsedAndStaysTheCallers) {
  const MatrixView f = upload(planted_matrix(shuffled_groups(3, 11, 1), 0, 1));
  ContextOptions options = GetParam().options;
  options.stream = context().stream();
  {
    Context guest(options);
    EXPECT_EQ(guest.stream(), options.stream);
    EXPECT_EQ(group(guest, f).groups, 3);
  }
  EXPECT_EQ(group(context(), f).groups, 3);
  options.device = "auto";
  EXPECT_THAT([&] { Context{options}; }, fails_with("a stream needs the device cuda"));
}

}  // namespace
}  // namespace syncline::test
