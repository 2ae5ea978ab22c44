// Runs smooth.mlir, compiled for either target, on a stream of samples.

#include <array>
#include <befrt/befrt.hpp>
#include <future>
#include <iostream>
#include <memory>
#include <optional>
#include <vector>

namespace {

void Smooth(const char* path) {
  const befrt::Runtime runtime;
  const befrt::Function smooth = runtime.Load(path).Find("main");

  // The average stays where the function runs, which may be the GPU.
  const befrt::Array average =
      runtime.Allocate<float>({4}, smooth.signature().device);
  const std::array<float, 4> zeros = {};
  average.Write(zeros.data(), zeros.size());

  // These are our own memory. On the CPU, calls neither copy nor allocate.
  std::array<float, 4> sample = {8, 16, 24, 32};
  float gap = 0;
  const std::vector arguments = {average, runtime.Wrap(sample.data(), {4})};
  std::vector results = {average, runtime.Wrap(&gap, {})};
  for (int step = 0; step < 3; ++step) {
    smooth.CallInto(arguments, results);
    std::cout << "gap: " << gap << '\n';
  }

  // One more step, without waiting for it here.
  sample.fill(1);
  using Outcome = std::optional<befrt::Error>;
  const auto promise = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = promise->get_future();
  smooth.CallAsync(arguments, [promise](const auto&, const Outcome& error) {
    promise->set_value(error);
  });
  if (const Outcome error = outcome.get()) throw befrt::Error(*error);

  std::cout << "average:";
  for (const float value : average.Read<float>()) std::cout << ' ' << value;
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " smooth.bef\n";
    return 2;
  }
  try {
    Smooth(argv[1]);
  } catch (const befrt::Error& error) {
    std::cerr << (error.location().empty() ? argv[0] : error.location()) << ": "
              << error.what() << '\n';
    return 1;
  }
}
