// Runs a model in OpenCV, without Weft and with it, for the tests and for bench/engines.py.
//
//   opencv_runner check MODEL LIBRARIES SHAPES...    runs both for each SHAPES, and compares
//   opencv_runner time MODEL SHAPES THREADS SECONDS [LIBRARIES]       with LIBRARIES, on Weft
//
// SHAPES is the sizes of each input, such as 1x3x8x8,4. In place of sizes, =1:0:2 gives numbers.
#include <algorithm>
#include <iostream>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/dnn.hpp>
#include <set>
#include <sstream>
#include <weft/opencv.hpp>

namespace {

namespace logging = cv::utils::logging;

using Words = std::vector<std::string>;

Words split(const std::string &text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

cv::Mat make_input(const std::string &text, int type) {
  const bool given = text.at(0) == '=';
  std::vector<int> numbers;
  for (const auto &word : given ? split(text.substr(1), ':') : split(text, 'x'))
    numbers.push_back(std::stoi(word));
  cv::Mat plain(given ? cv::MatShape{static_cast<int>(numbers.size())} : cv::MatShape(numbers),
                given ? CV_32S : CV_32F);
  if (given) std::copy(numbers.begin(), numbers.end(), plain.ptr<int>());
  if (!given) cv::RNG(1).fill(plain, cv::RNG::UNIFORM, 0, 127);
  cv::Mat input;
  plain.convertTo(input, type);
  return input;
}

void feed(cv::dnn::Net &net, const std::string &shapes) {
  const Words each = split(shapes, ',');
  for (size_t i = 0; i < each.size(); i++) {
    const cv::dnn::ArgData &input = net.argData(net.getMainGraph()->inputs().at(i));
    net.setInput(make_input(each[i], input.type), input.name);
  }
}

std::vector<cv::Mat> run(cv::dnn::Net &net) {
  std::vector<cv::Mat> outputs;
  net.forward(outputs, net.getUnconnectedOutLayersNames());
  return outputs;
}

bool same_bits(const cv::Mat &a, const cv::Mat &b) {
  return a.type() == b.type() && a.shape() == b.shape() &&
         std::equal(a.data, a.data + a.total() * a.elemSize(), b.data);
}

void list_layers(const char *label, const cv::dnn::Net &net) {
  for (const auto &layer : net.getMainGraph()->prog())
    std::cout << label << " layer " << layer->type << " " << layer->name << "\n";
}

cv::dnn::Net read(const std::string &path) {
  return cv::dnn::readNetFromONNX(path, cv::dnn::ENGINE_NEW);
}

void check(const Words &words) {
  weft::register_layers(); // one call undoes any number of them
  weft::register_layers(words.at(1));
  cv::dnn::Net weft = read(words[0]);
  weft::unregister_layers();
  cv::dnn::Net plain = read(words[0]);
  list_layers("plain", plain);
  list_layers("weft", weft);
  logging::setLogLevel(logging::LOG_LEVEL_DEBUG);
  for (const std::string &shapes : Words(words.begin() + 2, words.end())) {
    feed(weft, shapes);
    const auto found = run(weft);
    feed(plain, shapes);
    const auto expected = run(plain);
    for (size_t i = 0; i < expected.size(); i++)
      std::cout << "output " << (same_bits(found.at(i), expected[i]) ? "same" : "differs") << "\n";
  }
}

// Prints the milliseconds of one run: in the layers that Weft has, and in all.
void time_once(cv::dnn::Net &net) {
  static const std::set<std::string> moves{"DepthToSpace", "SpaceToDepth", "Tile2", "Pad2",
                                           "Transpose"};
  const int64 start = cv::getTickCount();
  run(net);
  const auto whole = static_cast<double>(cv::getTickCount() - start);
  std::vector<double> ticks;
  net.getPerfProfile(ticks);
  const auto &layers = net.getMainGraph()->prog();
  double moving = 0;
  for (size_t i = 0; i < layers.size(); i++)
    moving += moves.count(layers[i]->type) ? ticks.at(i) : 0;
  const double per_ms = cv::getTickFrequency() / 1e3;
  std::cout << moving / per_ms << " " << whole / per_ms << "\n";
}

void time_runs(const Words &words) {
  cv::setNumThreads(std::stoi(words.at(2)));
  if (words.size() > 4) weft::register_layers(words[4]);
  cv::dnn::Net net = read(words[0]);
  net.setProfilingMode(cv::dnn::DNN_PROFILE_DETAILED);
  feed(net, words[1]);
  run(net);
  const int64 end =
      cv::getTickCount() + static_cast<int64>(std::stod(words.at(3)) * cv::getTickFrequency());
  do time_once(net);
  while (cv::getTickCount() < end);
}

} // namespace

int main(int argc, char **argv) try {
  const Words words(argv + 1, argv + argc);
  (words.at(0) == "time" ? time_runs : check)(Words(words.begin() + 1, words.end()));
  return 0;
} catch (const cv::Exception &error) {
  std::cerr << "cv::Exception: " << error.what() << "\n";
  return 1;
} catch (const std::exception &error) {
  std::cerr << "opencv_runner: " << error.what() << "\n";
  return 2;
}
