#include "CostModel.h"

#include <cmath>

namespace kerf {

constexpr unsigned maxNeighbours = 12;

void CostModel::add(Term term) {
  for (unsigned choice : term.choices)
    termsOf[choice].insert(terms.size());
  terms.push_back(std::move(term));
}

void CostModel::addIfChosen(unsigned choice, double cost) { add({{choice}, {0, cost}}); }

void CostModel::addIfNoneChosen(ArrayRef<unsigned> choices, double cost) {
  choices = choices.take_front(maxNeighbours);
  Term term{SmallVector<unsigned>(choices), std::vector<double>(size_t(1) << choices.size(), 0)};
  term.costs[0] = cost;
  add(std::move(term));
}

void CostModel::forbidTogether(unsigned a, unsigned b) {
  if (!forbidden.insert(std::minmax(a, b)).second)
    return;
  if (a == b)
    addIfChosen(a, INFINITY);
  else
    add({{a, b}, {0, 0, 0, INFINITY}});
}

SmallVector<unsigned> CostModel::neighbours(unsigned choice) const {
  std::set<unsigned> found;
  for (unsigned id : termsOf[choice]) {
    found.insert(terms[id].choices.begin(), terms[id].choices.end());
    if (found.size() > maxNeighbours + 1)
      break; // The count is past the limit whatever follows, and a hub has many terms.
  }
  found.erase(choice);
  return llvm::to_vector(found);
}

double CostModel::costOf(ArrayRef<unsigned> ids, const BitVector &answers) const {
  double total = 0;
  for (unsigned id : ids) {
    size_t index = 0;
    for (auto [bit, choice] : llvm::enumerate(terms[id].choices))
      index |= size_t(answers[choice]) << bit;
    total += terms[id].costs[index];
  }
  return total;
}

BitVector CostModel::minimize() {
  BitVector answers(termsOf.size());
  std::vector<size_t> degree(termsOf.size());
  std::set<std::pair<size_t, unsigned>> queue;
  auto enqueue = [&](unsigned choice) {
    queue.erase({degree[choice], choice});
    queue.insert({degree[choice] = neighbours(choice).size(), choice});
  };
  for (unsigned choice = 0; choice < termsOf.size(); ++choice)
    if (!termsOf[choice].empty())
      enqueue(choice);

  // Replaces the terms `ids` with one over `others`, at the best allowed answer to `choice`.
  auto merge = [&](unsigned choice, ArrayRef<unsigned> ids, ArrayRef<unsigned> others,
                   bool mayChoose) {
    Term merged{SmallVector<unsigned>(others), std::vector<double>(size_t(1) << others.size())};
    for (auto [index, cost] : llvm::enumerate(merged.costs)) {
      for (auto [bit, other] : llvm::enumerate(others))
        answers[other] = (index >> bit & 1) != 0;
      cost = costOf(ids, answers.reset(choice));
      if (mayChoose)
        cost = std::min(cost, costOf(ids, answers.set(choice)));
    }
    for (unsigned id : ids)
      for (unsigned member : terms[id].choices)
        termsOf[member].erase(id);
    add(std::move(merged));
    llvm::for_each(others, enqueue);
  };

  std::vector<std::pair<unsigned, SmallVector<unsigned>>> eliminated;
  while (!queue.empty()) {
    unsigned choice = queue.extract(queue.begin()).value().second;
    SmallVector<unsigned> ids = llvm::to_vector(termsOf[choice]), others = neighbours(choice);
    if (others.size() <= maxNeighbours) {
      merge(choice, ids, others, /*mayChoose=*/true);
      eliminated.emplace_back(choice, ids);
      continue;
    }
    for (unsigned id : ids) {
      others = terms[id].choices;
      llvm::erase(others, choice);
      merge(choice, id, others, /*mayChoose=*/false);
    }
  }

  answers.reset();
  for (auto &[choice, ids] : llvm::reverse(eliminated)) {
    double without = costOf(ids, answers);
    answers[choice] = costOf(ids, answers.set(choice)) < without;
  }
  return answers;
}

} // namespace kerf
