#include "mnn/llm/driver.hpp"

namespace tomnn::llm {
namespace {

constexpr std::string_view kPythonChat =
    R"("""Chats with the model in this folder, a line at a time. Needs: pip install MNN"""

import json
import sys
from pathlib import Path

from MNN import llm

LONGEST_REPLY = 2048

model = llm.create(str(Path(__file__).resolve().parent / "config.json"))
model.load()
model.set_config(json.dumps({"max_new_tokens": LONGEST_REPLY, "use_template": False}))
messages = []
while True:
    print("> ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line:
        break
    messages.append({"role": "user", "content": line.strip()})
    reply = model.response(model.apply_chat_template(messages))
    print(reply, flush=True)
    messages.append({"role": "assistant", "content": reply})
)";

constexpr std::string_view kPythonEmbed =
    R"("""Prints the embedding of each line of its input. Needs: pip install MNN"""

import sys
from pathlib import Path

from MNN import llm

IS_EMBEDDER = True

model = llm.create(str(Path(__file__).resolve().parent / "config.json"), IS_EMBEDDER)
model.load()
for line in sys.stdin:
    print(*model.txt_embedding(line.strip()).read().ravel())
)";

constexpr std::string_view kCppChat = R"(// Chats with a model, a line at a time: chat FOLDER/config.json
// Link it with an MNN that was built with -DMNN_BUILD_LLM=ON.
#include <iostream>
#include <llm/llm.hpp>
#include <memory>
#include <string>

int main(int count, char** arguments) {
  using MNN::Transformer::Llm;
  const std::unique_ptr<Llm, void (*)(Llm*)> model(Llm::createLLM(count > 1 ? arguments[1] : "config.json"), Llm::destroy);
  if (!model->load()) return 1;
  const int longestReply = 2048;
  MNN::Transformer::ChatMessages messages;
  for (std::string line; std::cerr << "> ", std::getline(std::cin, line);) {
    messages.emplace_back("user", line);
    model->response(messages, &std::cout, "", longestReply);
    std::cout << std::endl;
    messages.emplace_back("assistant", model->getContext()->generate_str);
  }
}
)";

constexpr std::string_view kCppEmbed = R"(// Prints the embedding of each line of its input: embed FOLDER/config.json
// Link it with an MNN that was built with -DMNN_BUILD_LLM=ON.
#include <iostream>
#include <llm/llm.hpp>
#include <memory>
#include <string>

int main(int count, char** arguments) {
  using MNN::Transformer::Embedding;
  const std::unique_ptr<Embedding> model(Embedding::createEmbedding(count > 1 ? arguments[1] : "config.json", false));
  if (!model->load()) return 1;
  for (std::string line; std::getline(std::cin, line);) {
    const MNN::Express::VARP embedding = model->txt_embedding(line);
    for (int i = 0; i < model->dim(); ++i) std::cout << embedding->readMap<float>()[i] << ' ';
    std::cout << std::endl;
  }
}
)";

}  // namespace

std::pair<std::string, std::string> driverFor(std::string_view language, bool embeds) {
  if (language == "python") return {embeds ? "embed.py" : "chat.py", std::string(embeds ? kPythonEmbed : kPythonChat)};
  return {embeds ? "embed.cpp" : "chat.cpp", std::string(embeds ? kCppEmbed : kCppChat)};
}

}  // namespace tomnn::llm
