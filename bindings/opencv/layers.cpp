// Layers that stand in for OpenCV's own, and their place in its factory.
#include "moves.hpp"

#include <adapter.h>
#include <array>
#include <atomic>
#include <climits>
#include <memory>
#include <mutex>
#include <opencv2/core/utils/logger.hpp>
#include <weft/opencv.hpp>

namespace weft {
namespace {

namespace dnn = cv::dnn;
namespace logging = cv::utils::logging;

using Kernels = std::shared_ptr<adapter_kernels>;

// Runs a layer's moves, and keeps the plan of the last. A network runs on one thread at a time.
class Runner {
public:
  explicit Runner(Kernels kernels) : kernels_(std::move(kernels)) {}

  // False if the output is empty, which is left to OpenCV. An invalid move never is, as not all of
  // its layers check their arguments.
  bool run(const std::string &name, const Move &move, const cv::Mat &source, cv::Mat &output) {
    if (!(plan_ && move == move_) && !replan(name, move)) return false;
    output.fit(shape_, source.type());
    const int parts = std::min(adapter_parts(output.total() * output.elemSize()),
                               std::max(cv::getNumThreads(), 1));
    std::atomic<weft_status> status{WEFT_OK};
    cv::parallel_for_(cv::Range(0, parts), [&](const cv::Range &range) {
      for (int part = range.start; part < range.end; part++)
        status = weft_run_part(plan_.get(), source.data, output.data, part, parts);
    });
    if (status != WEFT_OK) refuse(name, weft_status_text(status));
    if (logging::getLogLevel() >= logging::LOG_LEVEL_DEBUG) {
      logging::internal::writeLogMessage(logging::LOG_LEVEL_DEBUG,
                                         adapter_ran(name.c_str(), plan_.get()).text);
    }
    return true;
  }

private:
  bool replan(const std::string &name, const Move &move) {
    weft_op op = move.op;
    op.stored = &move.fill;
    weft_tensor made;
    weft_error error;
    if (weft_output(&op, &move.source, &made, &error) != WEFT_OK) refuse(name, error.message);
    cv::MatShape shape = cv::MatShape::scalar();
    for (int k = 0; k < made.shape.count; k++) {
      if (made.shape.at[k] == 0) return false;
      if (made.shape.at[k] > INT_MAX) refuse(name, "its output is too large for a Mat");
      shape.push_back(static_cast<int>(made.shape.at[k]));
    }
    weft_plan *plan = nullptr;
    if (weft_plan_move(&plan, &op, &move.source, nullptr, adapter_search(kernels_.get()), &error) !=
        WEFT_OK)
      refuse(name, error.message);
    plan_.reset(plan);
    move_ = move;
    shape_ = shape;
    return true;
  }

  Kernels kernels_;
  std::unique_ptr<weft_plan, void (*)(weft_plan *)> plan_{nullptr, weft_plan_free};
  Move move_;
  cv::MatShape shape_;
};

// It has the class of the layer that it replaces, so that OpenCV's fusions still know it. That
// layer answers all questions, and runs what Weft does not.
template <class Base> class StandIn final : public Base {
public:
  StandIn(const Params &params, Kernels kernels)
      : params_(params), own_(Base::create(params)), runner_(std::move(kernels)) {
    Base::operator=(*own_);
  }

  bool getMemoryShapes(const std::vector<cv::MatShape> &given, int required,
                       std::vector<cv::MatShape> &made,
                       std::vector<cv::MatShape> &internals) const override {
    return own().getMemoryShapes(given, required, made, internals);
  }

  void getTypes(const std::vector<dnn::MatType> &given, int required, int required_internals,
                std::vector<dnn::MatType> &made,
                std::vector<dnn::MatType> &internals) const override {
    own().getTypes(given, required, required_internals, made, internals);
  }

  int getLayouts(const std::vector<cv::DataLayout> &given, std::vector<cv::DataLayout> &wanted,
                 int required, std::vector<cv::DataLayout> &made) const override {
    return own().getLayouts(given, wanted, required, made);
  }

  bool dynamicOutputShapes() const override {
    return own().dynamicOutputShapes();
  }

  bool isDataShuffling() const override {
    return own().isDataShuffling();
  }

  std::ostream &dumpAttrs(std::ostream &stream, int indent) const override {
    return own().dumpAttrs(stream, indent);
  }

  void forward(cv::InputArrayOfArrays given, cv::OutputArrayOfArrays made,
               cv::OutputArrayOfArrays internals) override {
    if (given.isMatVector() && made.isMatVector()) {
      Inputs mats;
      given.getMatVector(mats);
      std::vector<cv::Mat> &results = made.getMatVecRef();
      results.resize(1);
      const std::optional<Move> move = move_of(*this, params_, mats);
      if (move && runner_.run(this->name, *move, mats[0], results[0])) return;
    }
    own().finalize(given, made);
    own().forward(given, made, internals);
  }

private:
  // The network changes a layer's public fields, its wiring among them, without telling it.
  dnn::Layer &own() const {
    *own_ = *this;
    return *own_;
  }

  Params params_;
  cv::Ptr<Base> own_;
  Runner runner_;
};

// The factory takes plain functions, so they find their kernels here.
struct Registry {
  std::mutex changing; // held while calling the factory, which holds a lock of its own over `make`
  bool registered = false;
  std::mutex lock;
  Kernels kernels;
} registry;

template <class Base> cv::Ptr<dnn::Layer> make(Params &params) {
  const std::lock_guard hold(registry.lock);
  return cv::makePtr<StandIn<Base>>(params, registry.kernels);
}

constexpr std::array<std::pair<const char *, dnn::LayerFactory::Constructor>, 5> makers{{
    {"DepthToSpace", make<dnn::DepthToSpaceLayer>},
    {"SpaceToDepth", make<dnn::SpaceToDepthLayer>},
    {"Tile2", make<dnn::Tile2Layer>},
    {"Pad2", make<dnn::Pad2Layer>},
    {"Transpose", make<dnn::TransposeLayer>},
}};

void set_registered(bool wanted) {
  const std::lock_guard hold(registry.changing);
  if (std::exchange(registry.registered, wanted) == wanted) return;
  for (const auto &[type, maker] : makers) {
    if (wanted) dnn::LayerFactory::registerLayer(type, maker);
    if (!wanted) dnn::LayerFactory::unregisterLayer(type);
  }
}

void set_kernels(Kernels kernels) {
  const std::lock_guard hold(registry.lock);
  registry.kernels = std::move(kernels);
}

} // namespace

void register_layers(const std::string &libraries) {
  weft_error error;
  Kernels kernels(adapter_open(libraries.c_str(), &error), adapter_close);
  if (!kernels) CV_Error(cv::Error::StsBadArg, std::string("Weft: ") + error.message);
  set_kernels(std::move(kernels));
  set_registered(true);
}

void unregister_layers() {
  set_registered(false);
}

} // namespace weft
