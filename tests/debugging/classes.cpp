namespace zoo {
struct Animal {
  static const int LEGS = 4;
  static int count;
  int age = 3;
  virtual int speak() const { return 1; }
};
int Animal::count = 12;

enum class Mood : unsigned char { Calm, Wild = 200 };

template <class Tag, int factor> struct Dog : virtual Animal {
  Tag tag = 9;
  Mood mood = Mood::Wild;
  int speak() const override;
};

template <class Tag, int factor> int Dog<Tag, factor>::speak() const {
  return age * factor + tag; // speak
}
}

using namespace zoo;

int main() {
  Dog<short, 2> dog;
  Animal &animal = dog;
  return animal.speak() != 15;
}
