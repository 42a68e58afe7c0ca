// Each OpenMP thread indexes a text of its own with the standard library's containers, as many times
// as the argument says.
#include <algorithm>
#include <functional>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

using Words = std::vector<std::string>;

struct Entry {
  std::string word;
  std::vector<std::size_t> positions;
};

using Index = std::unordered_map<std::string, std::unique_ptr<Entry>>;

static std::string make_text(std::mt19937 &random) {
  std::ostringstream text;
  std::geometric_distribution<int> rarity(0.0005);
  for (int i = 0; i < 40000; i++)
    text << "word" << rarity(random) << (i % 12 ? " " : ".\n");
  return text.str();
}

static Words split(const std::string &text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

static Index build_index(const Words &words) {
  Index index;
  for (std::size_t i = 0; i < words.size(); i++) {
    auto &entry = index[words[i]];
    if (!entry)
      entry = std::make_unique<Entry>(Entry{words[i], {}});
    entry->positions.push_back(i);
  }
  return index;
}

static std::size_t count_pairs(const Words &words) {
  std::map<std::string, std::set<std::string>> followers;
  for (std::size_t i = 1; i < words.size(); i++)
    followers[words[i - 1]].insert(words[i]);
  return std::accumulate(followers.begin(), followers.end(), std::size_t{0},
                         [](std::size_t sum, const auto &each) { return sum + each.second.size(); });
}

static std::size_t count_if(const Index &index, const std::function<bool(const Entry &)> &test) {
  return std::count_if(index.begin(), index.end(),
                       [&](const auto &each) { return test(*each.second); });
}

static std::size_t analyse(std::mt19937 &random) {
  Words words = split(make_text(random));
  Index index = build_index(words);
  std::regex pattern("word[0-9]*[37]+[0-9]?\\.?");
  std::size_t sum = count_pairs(words) + count_if(index, [&](const Entry &entry) {
                      return std::regex_match(entry.word, pattern);
                    });
  std::sort(words.begin(), words.end());
  return sum + std::distance(words.begin(), std::unique(words.begin(), words.end()));
}

int main(int argc, char **argv) {
  std::size_t sum = 0;
#pragma omp parallel reduction(max : sum)
  {
    std::mt19937 random;
    for (int rounds = argc > 1 ? std::stoi(argv[1]) : 1; rounds > 0; rounds--)
      sum += analyse(random);
  }
  std::cout << sum << '\n';
}
