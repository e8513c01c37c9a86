#include "afterglow/mcp/server.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "afterglow/base/error.h"
#include "afterglow/base/secrets.h"
#include "afterglow/base/text.h"
#include "afterglow/base/version.h"

namespace afterglow::mcp {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kRevision = "2026-07-28";
constexpr std::array<std::string_view, 4> kHandshakeRevisions = {"2025-11-25", "2025-06-18",
                                                                 "2025-03-26", "2024-11-05"};

constexpr int kParseError = -32700;
constexpr int kInvalidRequest = -32600;
constexpr int kMethodNotFound = -32601;
constexpr int kInvalidParams = -32602;
constexpr int kUnsupportedRevision = -32022;

/// Null if there is no such field. It copies nothing, because a copy recurses as deep as the input.
const Json& field(const Json& object, const char* key) {
  static const Json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

Json failure(int code, const std::string& message) {
  return {{"error", {{"code", code}, {"message", message}}}};
}

Json schema_of(const Parameter& parameter) {
  using enum Parameter::Type;
  Json schema = {{"type", parameter.type == kSwitch    ? "boolean"
                          : parameter.type == kInteger ? "integer"
                                                       : "string"}};
  if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
  if (parameter.repeats) schema = {{"type", "array"}, {"items", schema}};
  schema["description"] = parameter.description;
  return schema;
}

Json listing_of(const Tool& tool) {
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Parameter& parameter : tool.parameters) {
    schema["properties"][parameter.name] = schema_of(parameter);
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", std::move(schema)},
          {"annotations", {{"readOnlyHint", true}, {"openWorldHint", false}}}};
}

/// Models often send a number for a text, or one value for a list, and mean the obvious.
void add_value(const Parameter& parameter, const Json& value, Values& values) {
  const bool is_switch = parameter.type == Parameter::Type::kSwitch;
  if (is_switch ? !value.is_boolean() : !value.is_string() && !value.is_number()) {
    throw Error("{} takes {}", parameter.name,
                is_switch ? "true or false" : "a string or a number");
  }
  if (is_switch && !value.get<bool>()) return;
  const std::string text = value.is_number() ? value.dump() : text_of(value);
  if (text.find('\0') != std::string::npos)
    throw Error("{} contains a NUL character", parameter.name);
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, text) == 0) {
    throw Error("{} takes one of {}", parameter.name, join(parameter.choices, ", "));
  }
  values[parameter.name].push_back(text);
}

Values values_of(const Tool& tool, const Json& arguments) {
  Values values;
  std::vector<std::string> names;
  for (const Parameter& parameter : tool.parameters) {
    names.push_back(parameter.name);
    const Json& given = field(arguments, parameter.name.c_str());
    if (given.is_array() && parameter.repeats) {
      for (const Json& item : given) add_value(parameter, item, values);
    } else if (!given.is_null()) {
      add_value(parameter, given, values);
    }
    if (parameter.required && !values.contains(parameter.name)) {
      throw Error("{} needs the argument {}", tool.name, parameter.name);
    }
  }
  for (auto given = arguments.begin(); given != arguments.end(); ++given) {
    if (std::ranges::count(names, given.key()) > 0) continue;
    throw Error("{} has no argument '{}'; it takes {}", tool.name, shorten(given.key(), 40),
                join(names, ", "));
  }
  return values;
}

Json call_tool(const Server& server, const Json& params) {
  constexpr std::size_t kLongestError = 2000;
  const std::string name = text_of(field(params, "name"));
  const auto tool = std::ranges::find(server.tools, name, &Tool::name);
  if (tool == server.tools.end()) {
    return failure(kInvalidParams, "There is no tool '" + shorten(name, 40) + "'.");
  }
  const Json& arguments = field(params, "arguments");
  if (!arguments.is_object() && !arguments.is_null()) {
    return failure(kInvalidParams, "The arguments must be an object.");
  }
  std::vector<std::string> texts;
  bool failed = false;
  try {
    texts = tool->call(values_of(*tool, arguments));
  } catch (const std::exception& error) {
    texts = {shorten(printable(mask_secrets(error.what())), kLongestError)};
    failed = true;
  }
  Json content = Json::array();
  for (const std::string& text : texts) content.push_back({{"type", "text"}, {"text", text}});
  return {{"result", {{"content", std::move(content)}, {"isError", failed}}}};
}

Json identity() { return {{"name", "afterglow"}, {"version", std::string(version())}}; }

Json introduction(const Server& server) {
  return {{"capabilities", {{"tools", Json::object()}}}, {"instructions", server.instructions}};
}

Json initialize(const Server& server, const Json& params) {
  const std::string asked = text_of(field(params, "protocolVersion"));
  Json result = introduction(server);
  result["protocolVersion"] = std::ranges::count(kHandshakeRevisions, asked) > 0
                                  ? asked
                                  : std::string(kHandshakeRevisions.front());
  result["serverInfo"] = identity();
  return {{"result", std::move(result)}};
}

/// An object that holds the result or the error.
Json outcome_of(const Server& server, const std::string& method, const Json& params) {
  constexpr int kListLifeMs = 3'600'000;
  const Json& meta = field(params, "_meta");
  const Json& revision = field(meta, "io.modelcontextprotocol/protocolVersion");
  const bool current = !revision.is_null() || method == "server/discover";
  const Json supported = Json::array({std::string(kRevision)});
  if (!revision.is_null() && text_of(revision) != kRevision) {
    Json refusal = failure(kUnsupportedRevision, "Unsupported protocol version");
    refusal["error"]["data"] = {{"supported", supported},
                                {"requested", shorten(text_of(revision), 40)}};
    return refusal;
  }
  if (!current && method == "initialize") return initialize(server, params);
  if (!current && method == "ping") return {{"result", Json::object()}};

  Json outcome;
  if (method == "tools/call") {
    outcome = call_tool(server, params);
  } else if (method == "tools/list") {
    for (const Tool& tool : server.tools) outcome["result"]["tools"].push_back(listing_of(tool));
  } else if (method == "server/discover") {
    outcome["result"] = introduction(server);
    outcome["result"]["supportedVersions"] = supported;
  } else {
    return failure(kMethodNotFound, "There is no method '" + shorten(method, 40) + "'.");
  }
  if (!current || outcome.contains("error")) return outcome;
  Json& result = outcome["result"];
  result["resultType"] = "complete";
  result["_meta"]["io.modelcontextprotocol/serverInfo"] = identity();
  if (method != "tools/call") {
    result["ttlMs"] = kListLifeMs;
    result["cacheScope"] = "private";
  }
  return outcome;
}

/// Empty if the message needs none.
std::string response_to(const Server& server, const Json& message) {
  const Json& id = field(message, "id");
  const std::string method = text_of(field(message, "method"));
  const bool has_id = id.is_string() || id.is_number_integer();
  const bool is_response = message.contains("result") || message.contains("error");
  if (method.empty() ? is_response : !message.contains("id")) return "";
  Json response;
  if (message.is_discarded()) {
    response = failure(kParseError, "The line is not JSON.");
  } else if (method.empty() || !has_id || text_of(field(message, "jsonrpc")) != "2.0") {
    response = failure(kInvalidRequest, "The line is not a JSON-RPC 2.0 request.");
  } else {
    response = outcome_of(server, method, field(message, "params"));
  }
  response["jsonrpc"] = "2.0";
  if (has_id) response["id"] = id;
  return response.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string Server::respond(std::string_view line) const {
  const Json message = Json::parse(line, nullptr, false);
  if (!message.is_array() || message.empty()) return response_to(*this, message);
  // Only revision 2025-03-26 has batches.
  std::vector<std::string> responses;
  for (const Json& each : message) responses.push_back(response_to(*this, each));
  std::erase(responses, "");
  return responses.empty() ? "" : "[" + join(responses, ",") + "]";
}

}  // namespace afterglow::mcp
