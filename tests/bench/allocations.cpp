// Allocates as many times as the first argument says, shared among the OpenMP threads. With a second
// argument, it only keeps that many blocks of this size until it ends.
#include <cstdlib>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Order {
  std::string customer;
  std::vector<int> items;
  std::shared_ptr<std::string> note;
};

using Orders = std::map<unsigned, std::unique_ptr<Order>>;

// Each order takes this many allocations.
constexpr long allocations_in_order = 10;

[[gnu::noinline]] static std::unique_ptr<Order> make_order(unsigned number) {
  auto order = std::make_unique<Order>();
  order->customer.assign(20 + number % 40, 'c');
  for (int item = 0; item < 7; item++)
    order->items.push_back(item);
  order->note = std::make_shared<std::string>(30, 'n');
  return order;
}

[[gnu::noinline]] static void file_order(Orders &orders, std::list<unsigned> &ages, unsigned number) {
  orders[number] = make_order(number);
  ages.push_back(number);
  if (ages.size() > 2000) {
    orders.erase(ages.front());
    ages.pop_front();
  }
}

static void *volatile last;

static void keep_blocks(long count, std::size_t size) {
  while (count--) {
    void **block = static_cast<void **>(std::malloc(size));
    *block = last;
    last = block;
  }
}

int main(int argc, char **argv) {
  long count = std::atol(argv[1]), kept = 0;
  if (argc > 2) {
    keep_blocks(count, std::atol(argv[2]));
    return 0;
  }
#pragma omp parallel reduction(max : kept)
  {
    Orders orders;
    std::list<unsigned> ages;
#pragma omp for
    for (long i = 0; i < count / allocations_in_order; i++)
      file_order(orders, ages, i * 2654435761U);
    kept = orders.size();
  }
  std::cout << kept << '\n';
}
