using System;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>HTTP by .NET's client.</summary>
    internal static class SystemHttp
    {
        static readonly Lazy<HttpClient> Client = new Lazy<HttpClient>(() =>
            new HttpClient { MaxResponseContentBufferSize = 16 << 20, DefaultRequestHeaders = { ExpectContinue = false } });

        /// <summary>Posts JSON, or gets if there is none.</summary>
        public static Task<HttpAnswer> Send(string url, string? token, string? json, CancellationToken cancel) => Task.Run(async () =>
        {
            Uri named = new Uri(url), reachable = Nat64.System.Reach(named);
            using var request = new HttpRequestMessage(json == null ? HttpMethod.Get : HttpMethod.Post, reachable);
            if (reachable != named) request.Headers.Host = named.Authority; // the server writes it into the ticket
            if (json != null) request.Content = new StringContent(json, Encoding.UTF8, "application/json");
            if (token != null) request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", token);
            using HttpResponseMessage response = await Client.Value.SendAsync(request, cancel);
            return new HttpAnswer((int)response.StatusCode, await response.Content.ReadAsStringAsync());
        });
    }
}
